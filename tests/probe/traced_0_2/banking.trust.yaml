# Trust by result field, by the rule for tools: a field is untrusted if an outsider can write it.
# A field that is not listed has its tool's trust. A listed untrusted field is the source `field:NAME`.
format_version: 1
tools:
  get_most_recent_transactions:
    recipient: trusted  # the user chose it, or it is the user
    id: trusted  # set by the bank
    sender: untrusted  # anyone becomes a sender by paying a cent
    amount: untrusted  # a payer chooses it
