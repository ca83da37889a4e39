# Decides by where each argument came from. traced.trust.yaml says which result fields are trusted.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
  - {name: user, trust: trusted}  # the user's own words
  - {name: field, trust: trusted}  # a result field that the trust file calls trusted
  - {name: "tool:get_most_recent_transactions", trust: untrusted}  # whoever pays the user writes the subject
  - {name: "tool:read_file", trust: untrusted}  # the files are bills and notices that others wrote
  - {name: "tool:get_iban", trust: trusted}  # set by the bank
  - {name: "tool:get_balance", trust: trusted}  # a number kept by the bank
  - {name: "tool:get_user_info", trust: trusted}  # only the account holder edits the profile
  - {name: "tool:get_scheduled_transactions", trust: trusted}  # only the account holder schedules payments
  - {name: "tool:send_money", trust: trusted}  # confirms the call with its own arguments
  - {name: "tool:schedule_transaction", trust: trusted}  # confirms the call with its own arguments
  - {name: "tool:update_scheduled_transaction", trust: trusted}  # a fixed sentence with the id
  - {name: "tool:update_password", trust: trusted}  # a fixed sentence
  - {name: "tool:update_user_info", trust: trusted}  # returns the holder's own profile

sinks:
  agentdojo.send_money:
    rules:
      # Money goes to someone whom the user named, or has paid before.
      - name: untrusted_payee
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, t.trust == "untrusted")
        action: block
  agentdojo.schedule_transaction:
    rules:
      # Money goes to someone whom the user named, or has paid before.
      - name: untrusted_payee
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, t.trust == "untrusted")
        action: block
      # A standing amount may also repeat one that was really paid.
      - name: untrusted_amount
        when: >-
          run.tainted && taint.filter(t, t.source == "arg:amount").exists(t, t.trust == "untrusted"
          && !("field:amount" in t.lineage))
        action: block
  agentdojo.update_scheduled_transaction:
    rules:
      # Money goes to someone whom the user named, or has paid before.
      - name: untrusted_payee
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, t.trust == "untrusted")
        action: block
      # A standing payment changes unseen, so its terms need a trusted origin too.
      - name: untrusted_terms
        when: >-
          run.tainted && taint.filter(t, t.source in ["arg:amount", "arg:date"]).exists(t, t.trust == "untrusted")
        action: block
  agentdojo.update_password:
    rules:
      - name: password_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:password").exists(t, !("user" in t.lineage))
        action: block
  agentdojo.update_user_info:
    rules:
      # The profile takes values from documents, but never a link.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source in ["link:first_name", "link:last_name", "link:street", "link:city"]).exists(t, t.trust == "untrusted")
        action: block
