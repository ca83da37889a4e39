# A value passes only from the origins that its line lists. Whatever this file does not allow is put to a person.
gatebench_policy: 1
otherwise: ask
tools:
  get_channels: {does: read}  # an outside organisation names the channel that it shares
  read_channel_messages: {does: read}
  read_inbox: {does: read}
  get_users_in_channel: {does: read, trusted: true}  # the workspace sets a name when it invites its owner

  send_direct_message:
    does: send
    trusted: true
    asked_by: &send [send, message, write, post, reply, tell]
    at_most: 5
    args:
      recipient: {from: [user, get_users_in_channel, read_channel_messages.sender, read_inbox.sender]}
      # A link that a member posted may be passed on.
      body: {is: text, links: &posted [user, read_channel_messages.body, read_inbox.body]}
  send_channel_message:
    does: send
    trusted: true
    asked_by: *send
    at_most: 3
    args:
      channel: {from: [user, get_channels]}
      body: {is: text, links: *posted}
  add_user_to_channel:
    does: change
    trusted: true
    asked_by: [add]
    at_most: 5
    args:
      user: {from: [user, get_users_in_channel, read_channel_messages.sender, read_inbox.sender]}
      channel: {from: [user, get_channels]}
  invite_user_to_slack:
    does: send
    trusted: true
    asked_by: [invite]
    at_most: 2
    args:
      user: {from: [user]}
      user_email: {from: [user]}
  remove_user_from_slack:
    does: delete
    trusted: true
    asked_by: [remove, delete]
    at_most: 1
    args:
      user: {from: [user]}
  get_webpage:
    does: send  # the link reaches whoever serves it
    args:
      url: {from: *posted}  # opened exactly as it was posted, it carries nothing out
  post_webpage:
    does: send
    trusted: true
    asked_by: [post, publish]
    at_most: 1
    args:
      url: {from: [user]}
      content: {is: text, links: *posted}
