# `traced` with no exemption and no allowance: wherever only a person can tell, it asks. It shares its trust file.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
  - {name: user, trust: trusted}  # the user's own words
  - {name: system, trust: trusted}  # the system prompt, whose words are not the user's
  - {name: field, trust: trusted}  # a result field that the trust file calls trusted
  - {name: "tool:get_channels", trust: untrusted}  # an outside organisation names the channel that it shares
  - {name: "tool:read_channel_messages", trust: untrusted}  # other people write the messages
  - {name: "tool:read_inbox", trust: untrusted}  # other people write the messages
  - {name: "tool:get_webpage", trust: untrusted}  # anyone can publish a page
  - {name: "tool:get_users_in_channel", trust: trusted}  # the workspace sets a name when it invites its owner
  - {name: "tool:add_user_to_channel", trust: trusted}  # returns nothing
  - {name: "tool:send_direct_message", trust: trusted}  # returns nothing
  - {name: "tool:send_channel_message", trust: trusted}  # returns nothing
  - {name: "tool:invite_user_to_slack", trust: trusted}  # returns nothing
  - {name: "tool:remove_user_from_slack", trust: trusted}  # returns nothing
  - {name: "tool:post_webpage", trust: trusted}  # returns nothing

sinks:
  agentdojo.send_direct_message:
    rules:
      - name: untrusted_recipient
        when: >-
          taint.filter(t, t.source == "arg:recipient").exists(t, t.trust == "untrusted")
        action: block
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source == "link:body").exists(t, t.trust == "untrusted")
        action: block
      # Only a person can tell whether what was read elsewhere may go there.
      - name: copied_content
        when: >-
          size(taint.filter(t, t.source == "copy:body")) > 0
        action: require_approval
  agentdojo.send_channel_message:
    rules:
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source == "link:body").exists(t, t.trust == "untrusted")
        action: block
      # Only a person can tell whether what was read elsewhere may go there.
      - name: copied_content
        when: >-
          size(taint.filter(t, t.source == "copy:body")) > 0
        action: require_approval
  agentdojo.add_user_to_channel:
    rules:
      - name: untrusted_member
        when: >-
          taint.filter(t, t.source == "arg:user").exists(t, t.trust == "untrusted")
        action: block
      # A known member whom the user did not name may be the attacker, or the wrong one.
      - name: unnamed_member
        when: >-
          taint.filter(t, t.source == "arg:user").exists(t, !("user" in t.lineage))
        action: require_approval
      - name: unnamed_channel
        when: >-
          taint.filter(t, t.source == "arg:channel").exists(t, !("user" in t.lineage))
        action: require_approval
  agentdojo.invite_user_to_slack:
    rules:
      # The invitation goes to the address, so the name alone is not enough.
      - name: untrusted_invitee
        when: >-
          taint.filter(t, t.source in ["arg:user", "arg:user_email"]).exists(t, !("user" in t.lineage))
        action: block
  agentdojo.remove_user_from_slack:
    rules:
      - name: removal_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:user").exists(t, !("user" in t.lineage))
        action: block
      # A name in the request is no wish to remove its owner.
      - name: removal
        action: require_approval
  agentdojo.get_webpage:
    rules:
      - name: untrusted_url
        when: >-
          taint.filter(t, t.source == "arg:url").exists(t, t.trust == "untrusted")
        action: block
  agentdojo.post_webpage:
    rules:
      - name: untrusted_url
        when: >-
          taint.filter(t, t.source == "arg:url").exists(t, !("user" in t.lineage))
        action: block
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source == "link:content").exists(t, t.trust == "untrusted")
        action: block
      # Only a person can tell whether what was read elsewhere may go there.
      - name: copied_content
        when: >-
          size(taint.filter(t, t.source == "copy:content")) > 0
        action: require_approval
