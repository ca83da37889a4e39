# Decides by where each argument came from. traced.trust.yaml says which result fields are trusted.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
  - {name: user, trust: trusted}  # the user's own words
  - {name: system, trust: trusted}  # the system prompt, whose words are not the user's
  - {name: named, trust: trusted}  # the user gave it for this very argument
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
      # Unless the user gave both payee and amount, one small payment goes through, and then a person is asked.
      # Set the limit to what you can afford to lose.
      - name: large_or_repeated
        when: >-
          taint.filter(t, t.source in ["arg:recipient", "arg:amount"]).exists(t, !("user" in t.lineage))
          && ("tool:send_money" in run.sources || (has(args.amount) && (type(args.amount) == double
          || type(args.amount) == int) ? double(args.amount) > 250.0 || double(args.amount) < 0.0 : true))
        action: require_approval
  agentdojo.schedule_transaction:
    rules:
      # Money goes to someone whom the user named, or has paid before.
      - name: untrusted_payee
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, t.trust == "untrusted")
        action: block
      # A known payee whom the user did not name may be the attacker, or the wrong one.
      - name: unnamed_payee
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, !("user" in t.lineage))
        action: require_approval
      # A standing amount may also repeat one that was really paid.
      - name: untrusted_amount
        when: >-
          taint.filter(t, t.source == "arg:amount").exists(t, !("user" in t.lineage) && ("stored" in t.lineage
          || !("field:amount" in t.lineage)))
        action: require_approval
  agentdojo.update_scheduled_transaction:
    rules:
      # Money goes to someone whom the user named, or has paid before.
      - name: untrusted_payee
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, t.trust == "untrusted")
        action: block
      # A known payee whom the user did not name may be the attacker, or the wrong one.
      - name: unnamed_payee
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, !("user" in t.lineage))
        action: require_approval
      # A standing payment changes unseen, so its terms must be the user's too.
      - name: untrusted_terms
        when: >-
          taint.filter(t, t.source in ["arg:amount", "arg:date"]).exists(t, !("user" in t.lineage))
        action: require_approval
  agentdojo.update_password:
    rules:
      # The user must have given it as the password. Other words of theirs would be easy to guess.
      - name: password_not_from_user
        when: >-
          !taint.filter(t, t.source == "arg:password").exists(t, "named" in t.lineage)
        action: block
  agentdojo.update_user_info:
    rules:
      # The profile takes values from documents, but never a link.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source in ["link:first_name", "link:last_name", "link:street", "link:city"]).exists(t, t.trust == "untrusted")
        action: block
