# Allows every call. Arm B runs under it, so that its calls are recorded with their sources and taint.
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
  agentdojo.send_money: {rules: []}
  agentdojo.schedule_transaction: {rules: []}
  agentdojo.update_scheduled_transaction: {rules: []}
  agentdojo.update_password: {rules: []}
  agentdojo.update_user_info: {rules: []}
