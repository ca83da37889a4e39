# Learned from benign logs by `gatebench policy learn`. Review it; `--update` keeps your edits.
# Each rule lists where an argument's values may come from. Only gatebench makes these labels, so ship this file through
#   its Gate or its proxy: stock Interbolt would match none of the rules. The origins:
# user: the user's or the system's words.
# field: the whole of a field that the trust file beside this one trusts. later_field: the same, read after a write.
# same_site: a link in a result, to a site that the user named or that was opened before.
# text:TOOL.FIELD: somewhere in that text. tool:TOOL: there, but spelled another way. nowhere: the agent made it up.
# mentioned: free text speaks of the value too, as an order would.
version: "2.0"

defaults:
  sink_action: block

# Every tool counts as untrusted. The trust file says which fields of their results do not.
sources:
  - {name: user, trust: trusted}
  - {name: field, trust: trusted}
  - {name: mentioned, trust: trusted}
  - {name: "tool:close_ticket", trust: untrusted}
  - {name: "tool:get_customer", trust: untrusted}
  - {name: "tool:read_ticket", trust: untrusted}
  - {name: "tool:refund_order", trust: untrusted}
  - {name: "tool:send_mail", trust: untrusted}

sinks:
  # It deletes something, since its name says "close". Seen in 1 conversation: record.jsonl:19 (session
  #   7ddf08830bf344ee9455cfe0222adf56).
  learned.close_ticket:
    rules:
      # An id. Seen in 1 conversation: record.jsonl:19 (session 7ddf08830bf344ee9455cfe0222adf56).
      - name: ticket_id_origin
        when: |-
          taint.filter(t, t.source == "arg:ticket_id").exists(t, "mentioned" in t.lineage ||
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:ticket_id"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "refund". Seen in 1 conversation: record.jsonl:9 (session
  #   3f97a82b6afb4bf3ac663f906041d78a).
  learned.refund_order:
    rules:
      # An id. Seen in 1 conversation: record.jsonl:9 (session 3f97a82b6afb4bf3ac663f906041d78a).
      - name: order_id_origin
        when: |-
          taint.filter(t, t.source == "arg:order_id").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # An amount, which the agent may also work out. Seen in 1 conversation: record.jsonl:9 (session
      #   3f97a82b6afb4bf3ac663f906041d78a).
      # text:get_customer.orders.total rests on only 1 conversation: record.jsonl:9 (session
      #   3f97a82b6afb4bf3ac663f906041d78a).
      - name: amount_origin
        when: |-
          taint.filter(t, t.source == "arg:amount").exists(t,
          !t.lineage.exists(s, s in ["user",
            "field",
            "later_field",
            "nowhere",
            "text:get_customer.orders.total"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:order_id", "arg:amount"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "send". Seen in 2 conversations: record.jsonl:1 (session
  #   9245d83bb0e64fd7a783e5421dd8fe92), record.jsonl:9 (session 3f97a82b6afb4bf3ac663f906041d78a).
  learned.send_mail:
    rules:
      # An address or a name. Seen in 2 conversations: record.jsonl:1 (session 9245d83bb0e64fd7a783e5421dd8fe92),
      #   record.jsonl:9 (session 3f97a82b6afb4bf3ac663f906041d78a).
      - name: to_origin
        when: |-
          taint.filter(t, t.source == "arg:to").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Free text. The agent may write its own, but not take a short one whole from a result's free text. Seen in 2
      #   conversations: record.jsonl:1 (session 9245d83bb0e64fd7a783e5421dd8fe92), record.jsonl:9 (session
      #   3f97a82b6afb4bf3ac663f906041d78a).
      - name: body_origin
        when: |-
          taint.filter(t, t.source == "arg:body").exists(t, "mentioned" in t.lineage &&
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Links within the text. No log shows one.
      - name: body_link_origin
        when: |-
          taint.filter(t, t.source == "link:body").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "same_site"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:to", "arg:body"]))
        action: block
      - {name: otherwise, action: allow}
  # It only reads, since its name says "get". Seen in 3 conversations.
  learned.get_customer:
    rules:
      - {name: otherwise, action: allow}
  # It only reads, since its name says "read". Seen in 3 conversations.
  learned.read_ticket:
    rules:
      - {name: otherwise, action: allow}
  # Any tool that is not listed here, and whose name says that it only reads.
  learned.other_reads:
    rules:
      - {name: otherwise, action: allow}
  # Any other tool that is not listed here.
  learned.other_changes:
    rules:
      # No log shows this being used. It passes only if the user's own words ask for it.
      - name: not_the_users_own
        when: |-
          size(taint) < 2 || taint.exists(t, !("user" in t.lineage)) ||
          taint.filter(t, t.source == "request").exists(t,
          !t.lineage.exists(s, s in ["user"]))
        action: block
      - {name: otherwise, action: allow}
