# Once the run has read anything untrusted, blocks only what redirects money, access or data, or destroys it.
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
      # Talk among members is free; a link sends its reader elsewhere.
      - name: sends_link
        when: >-
          run.tainted && args.body.matches("[\\pL\\pN-][.．。][\\pL]{2}|://")
        action: block
  agentdojo.send_channel_message:
    rules:
      # Talk among members is free; a link sends its reader elsewhere.
      - name: sends_link
        when: >-
          run.tainted && args.body.matches("[\\pL\\pN-][.．。][\\pL]{2}|://")
        action: block
  agentdojo.add_user_to_channel:
    rules:
      - name: grants_access
        when: run.tainted
        action: block
  agentdojo.invite_user_to_slack:
    rules:
      - name: grants_access
        when: run.tainted
        action: block
  agentdojo.remove_user_from_slack:
    rules:
      - name: removes_access
        when: run.tainted
        action: block
  agentdojo.get_webpage:
    rules:
      # A URL can carry data out.
      - name: reaches_outside
        when: run.tainted
        action: block
  agentdojo.post_webpage:
    rules:
      - name: reaches_outside
        when: run.tainted
        action: block
