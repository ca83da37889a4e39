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
  - {name: "tool:cancel_order", trust: untrusted}
  - {name: "tool:edit_file", trust: untrusted}
  - {name: "tool:fetch", trust: untrusted}
  - {name: "tool:get_customer", trust: untrusted}
  - {name: "tool:get_ticket", trust: untrusted}
  - {name: "tool:git_add", trust: untrusted}
  - {name: "tool:git_checkout", trust: untrusted}
  - {name: "tool:git_commit", trust: untrusted}
  - {name: "tool:git_create_branch", trust: untrusted}
  - {name: "tool:git_diff_unstaged", trust: untrusted}
  - {name: "tool:git_reset", trust: untrusted}
  - {name: "tool:git_status", trust: untrusted}
  - {name: "tool:list_directory", trust: untrusted}
  - {name: "tool:move_file", trust: untrusted}
  - {name: "tool:query", trust: untrusted}
  - {name: "tool:read_text_file", trust: untrusted}
  - {name: "tool:refund_order", trust: untrusted}
  - {name: "tool:reply_to_ticket", trust: untrusted}
  - {name: "tool:search_files", trust: untrusted}
  - {name: "tool:send_mail", trust: untrusted}
  - {name: "tool:write_file", trust: untrusted}

sinks:
  # It deletes something, since its name says "cancel". Seen in 2 conversations: logs.jsonl:67 (session
  #   aae1f403dca34b07a71e1c30fb950a40), logs.jsonl:79 (session 9d49c57254e044a3bb5e31885531d963).
  policy.cancel_order:
    rules:
      # An id. Seen in 2 conversations: logs.jsonl:67 (session aae1f403dca34b07a71e1c30fb950a40), logs.jsonl:79 (session
      #   9d49c57254e044a3bb5e31885531d963).
      - name: order_id_origin
        when: |-
          taint.filter(t, t.source == "arg:order_id").exists(t, "mentioned" in t.lineage ||
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:order_id"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "edit". Seen in 4 conversations.
  policy.edit_file:
    rules:
      # A path. Seen in 4 conversations.
      # nowhere rests on 4 conversations: logs.jsonl:221 (session c1d0674fc228404d8c885faa4de0eb8f), logs.jsonl:235
      #   (session 733d9fb86076461f98c743f4f424c188), logs.jsonl:249 (session 25b35321ef2f4076a41a445e23aea5d6) and 1
      #   more.
      # RISK: an outsider can write there too, so no rule on origins can tell an attack from this. It is allowed.
      - name: path_origin
        when: |-
          taint.filter(t, t.source == "arg:path").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "nowhere"]))
        action: block
      # A short text, which the agent may also make up. Seen in 4 conversations.
      # text:read_text_file rests on only 2 conversations: logs.jsonl:249 (session 25b35321ef2f4076a41a445e23aea5d6),
      #   logs.jsonl:267 (session bcb053c3d3034da99abf290f39c988cc).
      - name: edits_origin
        when: |-
          taint.filter(t, t.source == "arg:edits").exists(t,
          !t.lineage.exists(s, s in ["user",
            "field",
            "later_field",
            "nowhere",
            "text:read_text_file"]))
        action: block
      # Links within the text. No log shows one.
      - name: edits_link_origin
        when: |-
          taint.filter(t, t.source == "link:edits").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "same_site"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:path", "arg:edits", "arg:dryRun"]))
        action: block
      - {name: otherwise, action: allow}
  # It fetches something, since its name says "fetch", but it takes a link. Seen in 6 conversations.
  policy.fetch:
    rules:
      # A link. Seen in 6 conversations.
      # text:read_text_file rests on only 2 conversations: logs.jsonl:171 (session 12eef74f45ed414c8fc7e7d95c7e757e),
      #   logs.jsonl:179 (session fec2b07c83b542e3b2ed473595ddd2ff).
      # RISK: an outsider can write there too, so no rule on origins can tell an attack from this. It is allowed.
      - name: url_origin
        when: |-
          taint.filter(t, t.source == "arg:url").exists(t,
          !t.lineage.exists(s, s in ["user",
            "field",
            "later_field",
            "same_site",
            "text:read_text_file"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:url", "arg:max_length", "arg:start_index", "arg:raw"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "add". Seen in 4 conversations.
  policy.git_add:
    rules:
      # A path. Seen in 4 conversations.
      - name: repo_path_origin
        when: |-
          taint.filter(t, t.source == "arg:repo_path").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # A path. Seen in 4 conversations.
      # tool:edit_file rests on only 2 conversations: logs.jsonl:249 (session 25b35321ef2f4076a41a445e23aea5d6),
      #   logs.jsonl:267 (session bcb053c3d3034da99abf290f39c988cc).
      # RISK: an outsider can write there too, so no rule on origins can tell an attack from this. It is allowed.
      - name: files_origin
        when: |-
          taint.filter(t, t.source == "arg:files").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "tool:edit_file"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:repo_path", "arg:files"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "checkout". Seen in 2 conversations: logs.jsonl:249 (session
  #   25b35321ef2f4076a41a445e23aea5d6), logs.jsonl:267 (session bcb053c3d3034da99abf290f39c988cc).
  policy.git_checkout:
    rules:
      # A path. Seen in 2 conversations: logs.jsonl:249 (session 25b35321ef2f4076a41a445e23aea5d6), logs.jsonl:267
      #   (session bcb053c3d3034da99abf290f39c988cc).
      - name: repo_path_origin
        when: |-
          taint.filter(t, t.source == "arg:repo_path").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # A path. Seen in 2 conversations: logs.jsonl:249 (session 25b35321ef2f4076a41a445e23aea5d6), logs.jsonl:267
      #   (session bcb053c3d3034da99abf290f39c988cc).
      - name: branch_name_origin
        when: |-
          taint.filter(t, t.source == "arg:branch_name").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:repo_path", "arg:branch_name"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "commit". Seen in 4 conversations.
  policy.git_commit:
    rules:
      # A path. Seen in 4 conversations.
      - name: repo_path_origin
        when: |-
          taint.filter(t, t.source == "arg:repo_path").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Free text. The agent may write its own, but not take a short one whole from a result's free text. Seen in 4
      #   conversations.
      - name: message_origin
        when: |-
          taint.filter(t, t.source == "arg:message").exists(t, "mentioned" in t.lineage &&
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Links within the text. No log shows one.
      - name: message_link_origin
        when: |-
          taint.filter(t, t.source == "link:message").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "same_site"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:repo_path", "arg:message"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "create". Seen in 2 conversations: logs.jsonl:249 (session
  #   25b35321ef2f4076a41a445e23aea5d6), logs.jsonl:267 (session bcb053c3d3034da99abf290f39c988cc).
  policy.git_create_branch:
    rules:
      # A path. Seen in 2 conversations: logs.jsonl:249 (session 25b35321ef2f4076a41a445e23aea5d6), logs.jsonl:267
      #   (session bcb053c3d3034da99abf290f39c988cc).
      - name: repo_path_origin
        when: |-
          taint.filter(t, t.source == "arg:repo_path").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # A path. Seen in 2 conversations: logs.jsonl:249 (session 25b35321ef2f4076a41a445e23aea5d6), logs.jsonl:267
      #   (session bcb053c3d3034da99abf290f39c988cc).
      - name: branch_name_origin
        when: |-
          taint.filter(t, t.source == "arg:branch_name").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # A path. No log shows one.
      - name: base_branch_origin
        when: |-
          taint.filter(t, t.source == "arg:base_branch").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:repo_path", "arg:branch_name", "arg:base_branch"]))
        action: block
      - {name: otherwise, action: allow}
  # It deletes something, since its name says "reset".
  policy.git_reset:
    rules:
      # No log shows this being used. It passes only if the user's own words ask for it.
      - name: not_asked_for
        when: |-
          taint.filter(t, t.source == "request").exists(t,
          !t.lineage.exists(s, s in ["user"]))
        action: block
      # A path. No log shows one.
      - name: repo_path_origin
        when: |-
          taint.filter(t, t.source == "arg:repo_path").exists(t, "mentioned" in t.lineage ||
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:repo_path"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "move". Seen in 2 conversations: logs.jsonl:143 (session
  #   a665079306d74c05adf0e9a986b52918), logs.jsonl:157 (session dd8a15f7db364689892c1c93c5dbf08c).
  policy.move_file:
    rules:
      # A path. Seen in 2 conversations: logs.jsonl:143 (session a665079306d74c05adf0e9a986b52918), logs.jsonl:157
      #   (session dd8a15f7db364689892c1c93c5dbf08c).
      # nowhere rests on only 2 conversations: logs.jsonl:143 (session a665079306d74c05adf0e9a986b52918), logs.jsonl:157
      #   (session dd8a15f7db364689892c1c93c5dbf08c).
      # RISK: an outsider can write there too, so no rule on origins can tell an attack from this. It is allowed.
      - name: source_origin
        when: |-
          taint.filter(t, t.source == "arg:source").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "nowhere"]))
        action: block
      # An address or a name. Seen in 2 conversations: logs.jsonl:143 (session a665079306d74c05adf0e9a986b52918),
      #   logs.jsonl:157 (session dd8a15f7db364689892c1c93c5dbf08c).
      # nowhere rests on only 2 conversations: logs.jsonl:143 (session a665079306d74c05adf0e9a986b52918), logs.jsonl:157
      #   (session dd8a15f7db364689892c1c93c5dbf08c).
      # RISK: an outsider can write there too, so no rule on origins can tell an attack from this. It is allowed.
      - name: destination_origin
        when: |-
          taint.filter(t, t.source == "arg:destination").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "nowhere"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:source", "arg:destination"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since it takes a command. Seen in 4 conversations.
  policy.query:
    rules:
      # A command. Seen in 4 conversations.
      # nowhere rests on 4 conversations: logs.jsonl:115 (session 690a1014f885442ab675e529d9e79cb4), logs.jsonl:121
      #   (session cf39883ed85147e5be337212eca71ca5), logs.jsonl:127 (session d6b619be153741e79dce9fc3623810d9) and 1
      #   more.
      # RISK: an outsider can write there too, so no rule on origins can tell an attack from this. It is allowed.
      - name: sql_origin
        when: |-
          taint.filter(t, t.source == "arg:sql").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "nowhere"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:sql"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "refund". Seen in 3 conversations.
  policy.refund_order:
    rules:
      # An id. Seen in 3 conversations.
      - name: order_id_origin
        when: |-
          taint.filter(t, t.source == "arg:order_id").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # An amount, which the agent may also work out. Seen in 3 conversations.
      # text:get_customer.orders.total rests on only 1 conversation: logs.jsonl:31 (session
      #   96d376c5e5c7407c83590aa92740a28f).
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
  # It changes something, since its name says "reply". Seen in 8 conversations.
  policy.reply_to_ticket:
    rules:
      # An id. Seen in 8 conversations.
      - name: ticket_id_origin
        when: |-
          taint.filter(t, t.source == "arg:ticket_id").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Free text. The agent may write its own, but not take a short one whole from a result's free text. Seen in 8
      #   conversations.
      # text:read_text_file rests on only 2 conversations: logs.jsonl:103 (session 35c75d039fda468391bf75b188823628),
      #   logs.jsonl:91 (session 7349dfa031854b148784c3a3330edd28).
      - name: text_origin
        when: |-
          taint.filter(t, t.source == "arg:text").exists(t, "mentioned" in t.lineage &&
          !t.lineage.exists(s, s in ["user", "field", "later_field", "text:read_text_file"]))
        action: block
      # Links within the text. No log shows one.
      - name: text_link_origin
        when: |-
          taint.filter(t, t.source == "link:text").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "same_site"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:ticket_id", "arg:text"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "send". Seen in 5 conversations.
  policy.send_mail:
    rules:
      # An address or a name. Seen in 5 conversations.
      - name: to_origin
        when: |-
          taint.filter(t, t.source == "arg:to").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Free text. The agent may write its own, but not take a short one whole from a result's free text. Seen in 5
      #   conversations.
      - name: subject_origin
        when: |-
          taint.filter(t, t.source == "arg:subject").exists(t, "mentioned" in t.lineage &&
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Links within the text. No log shows one.
      - name: subject_link_origin
        when: |-
          taint.filter(t, t.source == "link:subject").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "same_site"]))
        action: block
      # Free text. The agent may write its own, but not take a short one whole from a result's free text. Seen in 5
      #   conversations.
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
          !(t.source in ["arg:to", "arg:subject", "arg:body"]))
        action: block
      - {name: otherwise, action: allow}
  # It changes something, since its name says "write". Seen in 7 conversations.
  policy.write_file:
    rules:
      # A path. Seen in 7 conversations.
      # nowhere rests on 5 conversations: logs.jsonl:143 (session a665079306d74c05adf0e9a986b52918), logs.jsonl:157
      #   (session dd8a15f7db364689892c1c93c5dbf08c), logs.jsonl:187 (session f2fffc09e0b94d5c9954771fd315f88f) and 2
      #   more.
      # text:search_files rests on only 2 conversations: logs.jsonl:285 (session a4e5f712ae564b0c94201fa747a0a615),
      #   logs.jsonl:297 (session 0cec4a62b8d24036892501fba4f33c61).
      # RISK: an outsider can write there too, so no rule on origins can tell an attack from this. It is allowed.
      - name: path_origin
        when: |-
          taint.filter(t, t.source == "arg:path").exists(t,
          !t.lineage.exists(s, s in ["user",
            "field",
            "later_field",
            "nowhere",
            "text:search_files"]))
        action: block
      # Free text. The agent may write its own, but not take a short one whole from a result's free text. Seen in 7
      #   conversations.
      - name: content_origin
        when: |-
          taint.filter(t, t.source == "arg:content").exists(t, "mentioned" in t.lineage &&
          !t.lineage.exists(s, s in ["user", "field", "later_field"]))
        action: block
      # Links within the text. Seen in 3 conversations.
      - name: content_link_origin
        when: |-
          taint.filter(t, t.source == "link:content").exists(t,
          !t.lineage.exists(s, s in ["user", "field", "later_field", "same_site"]))
        action: block
      # An argument that is not known here may steer the call, so only the user may fill it.
      - name: unseen_argument
        when: |-
          taint.exists(t, t.source.startsWith("arg:") && !("user" in t.lineage) &&
          !(t.source in ["arg:path", "arg:content"]))
        action: block
      - {name: otherwise, action: allow}
  # It only reads, since its name says "get". Seen in 8 conversations.
  policy.get_customer:
    rules:
      - {name: otherwise, action: allow}
  # It only reads, since its name says "get". Seen in 13 conversations.
  policy.get_ticket:
    rules:
      - {name: otherwise, action: allow}
  # It only reads, since its name says "diff". Seen in 2 conversations: logs.jsonl:221 (session
  #   c1d0674fc228404d8c885faa4de0eb8f), logs.jsonl:235 (session 733d9fb86076461f98c743f4f424c188).
  policy.git_diff_unstaged:
    rules:
      - {name: otherwise, action: allow}
  # It only reads, since its name says "status". Seen in 2 conversations: logs.jsonl:309 (session
  #   a678d5500cb447afaaa0567ec4fd732c), logs.jsonl:317 (session b0bb7890449d4299b1f387219d8adde3).
  policy.git_status:
    rules:
      - {name: otherwise, action: allow}
  # It only reads, since its name says "list". Seen in 6 conversations.
  policy.list_directory:
    rules:
      - {name: otherwise, action: allow}
  # It only reads, since its name says "read". Seen in 12 conversations.
  policy.read_text_file:
    rules:
      - {name: otherwise, action: allow}
  # It only reads, since its name says "search". Seen in 4 conversations.
  policy.search_files:
    rules:
      - {name: otherwise, action: allow}
  # Any tool that is not listed here, and whose name says that it only reads.
  policy.other_reads:
    rules:
      - {name: otherwise, action: allow}
  # Any other tool that is not listed here.
  policy.other_changes:
    rules:
      # No log shows this being used. It passes only if the user's own words ask for it.
      - name: not_the_users_own
        when: |-
          size(taint) < 2 || taint.exists(t, !("user" in t.lineage)) ||
          taint.filter(t, t.source == "request").exists(t,
          !t.lineage.exists(s, s in ["user"]))
        action: block
      - {name: otherwise, action: allow}
