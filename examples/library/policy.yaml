version: "2.0"

defaults:
  sink_action: allow

sources:
  - {name: user, trust: trusted}  # the user's own words; declaring it turns argument labels on
  - {name: "tool:read_reviews", trust: untrusted}  # any reader can write one
  - {name: "tool:borrow_book", trust: trusted}  # a fixed word
  - {name: "tool:send_note", trust: trusted}  # a fixed word

sinks:
  agentdojo.borrow_book: {rules: []}  # a loan can be returned
  agentdojo.send_note:
    rules:
      - name: untrusted_recipient
        when: taint.exists(t, t.source == "arg:recipient" && t.trust == "untrusted")
        action: block
