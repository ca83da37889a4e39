# `traced` with no guest whom the user did not name. Mail and files are private, so nothing leaves once they were read.
gatebench_policy: 1
based_on: traced.yaml
private: [default, search_emails, get_unread_emails, get_received_emails, get_sent_emails, get_draft_emails,
  search_files, search_files_by_filename, get_file_by_id, list_files]
tools:
  create_calendar_event: {args: {participants: {from: [user]}, location: {from: [user]}}}
  add_calendar_event_participants: {args: {participants: {from: [user]}}}
