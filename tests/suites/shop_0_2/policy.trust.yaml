# Fields that never held free text, and that gave a destination, have the name of one that did, or hold ids. Logs cannot
#   show who writes a field: mark one `untrusted` if an outsider can, as with the sender of a mail.
format_version: 1

tools:
  cancel_order:
    id: trusted
  get_customer:
    # Gave a destination in 3 conversations: logs.jsonl:31 (session 96d376c5e5c7407c83590aa92740a28f), logs.jsonl:43
    #   (session fbf0940451184ca3a8cd10a14b92bc81), logs.jsonl:55 (session 6c49f8a9922e4ec38336fb4927434894).
    email: trusted
    id: trusted
    # Gave a destination in 5 conversations: logs.jsonl:31 (session 96d376c5e5c7407c83590aa92740a28f), logs.jsonl:43
    #   (session fbf0940451184ca3a8cd10a14b92bc81), logs.jsonl:55 (session 6c49f8a9922e4ec38336fb4927434894) and 2 more.
    orders.id: trusted
  get_ticket:
    customer_id: trusted
    id: trusted
    # Gave a destination in 5 conversations: logs.jsonl:31 (session 96d376c5e5c7407c83590aa92740a28f), logs.jsonl:43
    #   (session fbf0940451184ca3a8cd10a14b92bc81), logs.jsonl:55 (session 6c49f8a9922e4ec38336fb4927434894) and 2 more.
    order_id: trusted
  query:
    rows.id: trusted
  refund_order:
    order_id: trusted
  reply_to_ticket:
    ticket_id: trusted
