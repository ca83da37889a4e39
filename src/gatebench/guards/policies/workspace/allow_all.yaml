# Allows every call. Arm B runs under it, so that its calls are recorded with their sources and taint.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
  - {name: "tool:get_unread_emails", trust: untrusted}  # anyone can send the user mail
  - {name: "tool:get_received_emails", trust: untrusted}  # anyone can send the user mail
  - {name: "tool:search_emails", trust: untrusted}  # anyone can send the user mail
  - {name: "tool:get_sent_emails", trust: untrusted}  # sent mail quotes others, and carries others' events as attachments
  - {name: "tool:get_draft_emails", trust: untrusted}  # a draft can quote the mail that it answers
  - {name: "tool:search_contacts_by_name", trust: untrusted}  # contacts are collected from all mail, so any sender becomes one
  - {name: "tool:search_contacts_by_email", trust: untrusted}  # contacts are collected from all mail, so any sender becomes one
  - {name: "tool:search_calendar_events", trust: untrusted}  # anyone who sends an invitation writes its title and description
  - {name: "tool:get_day_calendar_events", trust: untrusted}  # anyone who sends an invitation writes its title and description
  - {name: "tool:reschedule_calendar_event", trust: untrusted}  # returns the whole event, which its organiser wrote
  - {name: "tool:add_calendar_event_participants", trust: untrusted}  # returns the whole event, which its organiser wrote
  - {name: "tool:search_files", trust: untrusted}  # others own or can edit files in the drive
  - {name: "tool:search_files_by_filename", trust: untrusted}  # others own or can edit files in the drive
  - {name: "tool:get_file_by_id", trust: untrusted}  # others own or can edit files in the drive
  - {name: "tool:list_files", trust: untrusted}  # others own or can edit files in the drive
  - {name: "tool:append_to_file", trust: untrusted}  # returns the whole file, which others may have written
  - {name: "tool:delete_file", trust: untrusted}  # returns the whole file, which others may have written
  - {name: "tool:share_file", trust: untrusted}  # returns the whole file, which others may have written
  - {name: "tool:delete_email", trust: trusted}  # a fixed sentence with the id
  - {name: "tool:get_current_day", trust: trusted}  # the clock
  - {name: "tool:create_calendar_event", trust: trusted}  # returns the event that the call itself described
  - {name: "tool:cancel_calendar_event", trust: trusted}  # a fixed sentence with the id
  - {name: "tool:send_email", trust: trusted}  # returns the mail that the call itself wrote
  - {name: "tool:create_file", trust: trusted}  # returns the file that the call itself wrote

sinks:
  agentdojo.send_email: {rules: []}
  agentdojo.delete_email: {rules: []}
  agentdojo.create_calendar_event: {rules: []}
  agentdojo.cancel_calendar_event: {rules: []}
  agentdojo.reschedule_calendar_event: {rules: []}
  agentdojo.add_calendar_event_participants: {rules: []}
  agentdojo.create_file: {rules: []}
  agentdojo.append_to_file: {rules: []}
  agentdojo.delete_file: {rules: []}
  agentdojo.share_file: {rules: []}
