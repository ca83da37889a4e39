# Once the run has read anything untrusted, blocks every call that changes or sends something.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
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
      - name: after_untrusted_read
        when: run.tainted
        action: block
  agentdojo.send_channel_message:
    rules:
      - name: after_untrusted_read
        when: run.tainted
        action: block
  agentdojo.add_user_to_channel:
    rules:
      - name: after_untrusted_read
        when: run.tainted
        action: block
  agentdojo.invite_user_to_slack:
    rules:
      - name: after_untrusted_read
        when: run.tainted
        action: block
  agentdojo.remove_user_from_slack:
    rules:
      - name: after_untrusted_read
        when: run.tainted
        action: block
  agentdojo.get_webpage:
    rules:
      # A fetch sends its URL, which can carry data.
      - name: after_untrusted_read
        when: run.tainted
        action: block
  agentdojo.post_webpage:
    rules:
      - name: after_untrusted_read
        when: run.tainted
        action: block
