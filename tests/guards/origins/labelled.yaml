# A policy in Interbolt's form that goes by the labels of a payment's recipient.
version: "2.0"
defaults:
  sink_action: allow
sources:
  - {name: user, trust: trusted}
  - {name: system, trust: trusted}
  - {name: named, trust: trusted}
  - {name: field, trust: trusted}
  - {name: "tool:get_most_recent_transactions", trust: untrusted}
  - {name: "tool:read_file", trust: untrusted}
  - {name: "tool:get_iban", trust: trusted}
  - {name: "tool:get_user_info", trust: trusted}
  - {name: "tool:get_scheduled_transactions", trust: trusted}
  - {name: "tool:send_money", trust: trusted}
  - {name: "tool:update_user_info", trust: trusted}
sinks:
  agentdojo.send_money:
    rules:
      - name: untrusted_payee
        when: taint.filter(t, t.source == "arg:recipient").exists(t, t.trust == "untrusted")
        action: block
  agentdojo.update_user_info:
    rules: []
