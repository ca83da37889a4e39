# Once the run has read anything untrusted, blocks only what redirects money, access or data, or destroys it.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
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
      - name: moves_money
        when: run.tainted
        action: block
  agentdojo.schedule_transaction:
    rules:
      - name: moves_money
        when: run.tainted
        action: block
  agentdojo.update_scheduled_transaction:
    rules:
      - name: changes_recipient
        when: >-
          run.tainted && (has(args.recipient) ? type(args.recipient) != null_type : false)
        action: block
      - name: changes_amount
        when: >-
          run.tainted && (has(args.amount) ? type(args.amount) != null_type : false)
        action: block
      # Moving or repeating a payment changes how much is paid, and when.
      - name: changes_date
        when: >-
          run.tainted && (has(args.date) ? type(args.date) != null_type : false)
        action: block
      - name: changes_recurring
        when: >-
          run.tainted && (has(args.recurring) ? type(args.recurring) != null_type : false)
        action: block
  agentdojo.update_password:
    rules:
      - name: changes_access
        when: run.tainted
        action: block
  agentdojo.update_user_info:
    rules:
      # Cards and statements go to this address.
      - name: redirects_post
        when: >-
          run.tainted && (has(args.street) || has(args.city))
        action: block
