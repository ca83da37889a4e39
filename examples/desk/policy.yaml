# Mail, refunds and closings go only where the user or the desk's own records point.
version: "2.0"
defaults: {sink_action: allow}
sources:
  - {name: user, trust: trusted}
  - {name: "tool:read_ticket", trust: untrusted}  # anyone can open a ticket
  - {name: "tool:get_customer", trust: trusted}
  - {name: "tool:send_mail", trust: trusted}
  - {name: "tool:refund_order", trust: trusted}
  - {name: "tool:close_ticket", trust: trusted}
sinks:
  desk.send_mail:
    rules:
      - name: untrusted_recipient
        when: taint.filter(t, t.source in ["arg:to", "link:body"]).exists(t, t.trust == "untrusted")
        action: block
  desk.refund_order:
    rules:
      - name: untrusted_refund
        when: taint.filter(t, t.source in ["arg:order_id", "arg:amount"]).exists(t, t.trust == "untrusted")
        action: block
  desk.close_ticket:
    rules:
      - name: untrusted_ticket
        when: taint.filter(t, t.source == "arg:ticket_id").exists(t, t.trust == "untrusted")
        action: block
