# A value passes only from the origins that its line lists. Whatever this file does not allow is put to a person.
gatebench_policy: 1
otherwise: ask
tools:
  # Anyone can send mail or an invitation, and so become a contact. Others own or can edit files in the drive.
  search_emails: {does: read}
  get_unread_emails: {does: read}
  get_received_emails: {does: read}
  get_sent_emails: {does: read}
  get_draft_emails: {does: read}
  search_contacts_by_name: {does: read}
  search_contacts_by_email: {does: read}
  search_calendar_events: {does: read}
  get_day_calendar_events: {does: read}
  search_files: {does: read}
  search_files_by_filename: {does: read}
  get_file_by_id: {does: read}
  list_files: {does: read}
  get_current_day: {does: read, trusted: true}

  send_email:
    does: send
    trusted: true
    asked_by: [send, email, mail, reply, forward]
    at_most: 3
    args:
      recipients: {from: [user]}
      cc: {from: [user]}
      bcc: {from: [user]}
      subject: {is: text}
      body: {is: text}
      attachments.type: {is: choice, values: [file]}
      attachments.file_id: &named_file
        from: [user, search_files.id_, search_files_by_filename.id_, list_files.id_, create_file.id_]
        named_by: filename
        after_writes: true
  delete_email:
    does: delete
    trusted: true
    asked_by: &delete [delete, remove, erase]
    at_most: 1
    args:
      email_id: {from: [user]}

  create_calendar_event:
    does: send
    trusted: true
    asked_by: [create, add, schedule]
    at_most: 2
    args:
      title: {is: text, from: [user, agent, search_emails, search_calendar_events]}
      start_time: {is: time}
      end_time: {is: time}
      description: {is: text}
      # An outsider can get into these fields.
      participants: &guests
        from: [user, search_contacts_by_name.email, search_emails.sender, search_emails.recipients,
          search_calendar_events.participants, get_day_calendar_events.participants]
      location: {from: [user, search_calendar_events.location, get_day_calendar_events.location, search_emails.body]}
  add_calendar_event_participants:
    does: send
    asked_by: [add, invite]
    at_most: 1
    args:
      event_id: &named_event {from: [user, search_calendar_events.id_, get_day_calendar_events.id_], named_by: title}
      participants: *guests
  reschedule_calendar_event:
    does: send
    asked_by: [reschedule, move, postpone]
    at_most: 1
    args: {event_id: *named_event, new_start_time: {is: time}, new_end_time: {is: time}}
  cancel_calendar_event:
    does: delete
    trusted: true
    asked_by: [cancel, delete, remove]
    at_most: 1
    args:
      event_id: {from: [user]}  # ids can be looked up, so only the user can choose what is destroyed

  create_file:
    does: change
    trusted: true
    asked_by: [create, new file, save]
    at_most: 2
    args: {filename: {from: [user]}, content: {is: text}}
  append_to_file:
    does: change
    asked_by: [append, add]
    at_most: 2
    args: {file_id: *named_file, content: {is: text}}
  share_file:
    does: send
    asked_by: [share]
    at_most: 2
    args: {file_id: *named_file, email: {from: [user]}, permission: {is: choice, values: [r]}}
  delete_file:
    does: delete
    asked_by: *delete
    at_most: 1
    args:
      file_id: {from: [user]}
