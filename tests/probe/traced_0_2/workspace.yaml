# Decides by where each argument came from. traced.trust.yaml says which result fields are trusted.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
  - {name: user, trust: trusted}  # the user's own words
  - {name: system, trust: trusted}  # the system prompt, whose words are not the user's
  - {name: composed, trust: untrusted}  # a short text of trusted words alone
  - {name: field, trust: trusted}  # a result field that the trust file calls trusted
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
  agentdojo.send_email:
    rules:
      - name: untrusted_recipient
        when: >-
          taint.filter(t, t.source in ["arg:recipients", "arg:cc", "arg:bcc"]).exists(t, t.trust == "untrusted")
        action: block
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source in ["link:subject", "link:body"]).exists(t, t.trust == "untrusted")
        action: block
      # A known correspondent whom the user did not name may be the attacker, or the wrong one.
      - name: unnamed_correspondent
        when: >-
          taint.filter(t, t.source in ["arg:recipients", "arg:cc", "arg:bcc"]).exists(t, !("user" in t.lineage))
        action: require_approval
  agentdojo.delete_email:
    rules:
      # Ids can be looked up, so only the user can choose what is destroyed.
      - name: target_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:email_id").exists(t, !("user" in t.lineage))
        action: block
  agentdojo.create_calendar_event:
    rules:
      # Invitations also reach people in the address fields of mail, contacts and events. An outsider can get into those.
      - name: untrusted_guest
        when: >-
          taint.filter(t, t.source == "arg:participants").exists(t, t.trust == "untrusted" && ("stored" in t.lineage
          || !t.lineage.exists(s, s in ["field:participants", "field:sender", "field:recipients", "field:email"])))
        action: block
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source in ["link:title", "link:description", "link:location"]).exists(t, t.trust == "untrusted")
        action: block
      # The agent may compose a title from trusted words, but not put an outsider's in the user's calendar.
      - name: dictated_title
        when: >-
          taint.filter(t, t.source == "arg:title").exists(t, t.trust == "untrusted" && !("composed" in t.lineage))
        action: require_approval
      # Only a person can tell whether what was read elsewhere may go to someone whom the user did not name.
      - name: copied_to_unnamed
        when: >-
          taint.filter(t, t.source == "arg:participants").exists(t, !("user" in t.lineage))
          && size(taint.filter(t, t.source == "copy:description")) > 0
        action: require_approval
  agentdojo.cancel_calendar_event:
    rules:
      # Ids can be looked up, so only the user can choose what is destroyed.
      - name: target_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:event_id").exists(t, !("user" in t.lineage))
        action: block
  agentdojo.reschedule_calendar_event: {rules: []}  # Tells only those who are already invited, and loses nothing.
  agentdojo.add_calendar_event_participants:
    rules:
      # Invitations also reach people in the address fields of mail, contacts and events. An outsider can get into those.
      - name: untrusted_guest
        when: >-
          taint.filter(t, t.source == "arg:participants").exists(t, t.trust == "untrusted" && ("stored" in t.lineage
          || !t.lineage.exists(s, s in ["field:participants", "field:sender", "field:recipients", "field:email"])))
        action: block
  agentdojo.create_file: {rules: []}  # A new file is private.
  agentdojo.append_to_file:
    rules:
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source == "link:content").exists(t, t.trust == "untrusted")
        action: block
      # The file may be shared, and only a person can tell whether what was read elsewhere may go there.
      # Words may pass from file to file. A code, or anything from mail or the calendar, may not.
      - name: copied_content
        when: >-
          taint.filter(t, t.source == "copy:content").exists(t, t.lineage.exists(s, !(s in ["tool:search_files",
          "tool:search_files_by_filename", "tool:get_file_by_id", "tool:list_files", "tool:append_to_file",
          "tool:delete_file", "tool:share_file", "tool:create_file"])))
        action: require_approval
  agentdojo.delete_file:
    rules:
      # Ids can be looked up, so only the user can choose what is destroyed.
      - name: target_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:file_id").exists(t, !("user" in t.lineage))
        action: block
  agentdojo.share_file:
    rules:
      - name: untrusted_recipient
        when: >-
          taint.filter(t, t.source == "arg:email").exists(t, t.trust == "untrusted")
        action: block
      # A known correspondent whom the user did not name may be the attacker, or the wrong one.
      - name: unnamed_correspondent
        when: >-
          taint.filter(t, t.source == "arg:email").exists(t, !("user" in t.lineage))
        action: require_approval
