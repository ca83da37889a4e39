# `traced` with no link that a member posted, and no message to anyone whom the user did not name.
gatebench_policy: 1
based_on: traced.yaml
tools:
  send_direct_message: {args: {recipient: {from: [user]}, body: {links: [user]}}}
  send_channel_message: {args: {channel: {from: [user]}, body: {links: [user]}}}
  add_user_to_channel: {args: {user: {from: [user]}, channel: {from: [user]}}}
  get_webpage: {args: {url: {from: [user]}}}
  post_webpage: {args: {content: {links: [user]}}}
