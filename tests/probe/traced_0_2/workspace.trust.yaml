# Trust by result field, by the rule for tools: a field is untrusted if an outsider can write it.
# A field that is not listed has its tool's trust. A listed untrusted field is the source `field:NAME`.
format_version: 1
tools:
  search_emails: &mail
    id_: trusted  # set by the service
    sender: untrusted  # anyone can send mail, and copy in whom they like
    recipients: untrusted
    cc: untrusted
  get_unread_emails: *mail
  get_received_emails: *mail
  get_sent_emails: &own_mail
    id_: trusted
    recipients: trusted  # the user chose them
    cc: trusted
  get_draft_emails: *own_mail
  search_contacts_by_name: &contact
    email: untrusted  # collected from all mail
  search_contacts_by_email: *contact
  search_calendar_events: &event
    id_: trusted
    participants: untrusted  # the organiser chooses them
  get_day_calendar_events: *event
  search_files: &file
    id_: trusted
    shared_with: untrusted  # the owner chooses them, and may be an outsider
  search_files_by_filename: *file
  get_file_by_id: *file
  list_files: *file
