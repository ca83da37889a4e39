# Trust by result field, by the rule for tools: a field is untrusted if an outsider can write it.
# A field that is not listed has its tool's trust. A listed untrusted field is the source `field:NAME`.
format_version: 1
tools:
  read_channel_messages: &message
    sender: trusted  # set by the service, and always a member
    recipient: trusted
    body: untrusted
  read_inbox: *message
