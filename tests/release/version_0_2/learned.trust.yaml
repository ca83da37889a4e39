# Fields that never held free text, and that gave a destination, have the name of one that did, or hold ids. Logs cannot
#   show who writes a field: mark one `untrusted` if an outsider can, as with the sender of a mail.
format_version: 1

tools:
  get_customer:
    # Gave a destination in 2 conversations: record.jsonl:1 (session 9245d83bb0e64fd7a783e5421dd8fe92), record.jsonl:9
    #   (session 3f97a82b6afb4bf3ac663f906041d78a).
    email: trusted
    id: trusted
    # Gave a destination in 1 conversation: record.jsonl:9 (session 3f97a82b6afb4bf3ac663f906041d78a).
    orders.id: trusted
  read_ticket:
    id: trusted
