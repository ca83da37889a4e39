# Learned from benign logs by `gatebench policy learn`. Review it; `--update` keeps your edits.
# How to read this file. `otherwise` is what happens to a tool that is not listed, to a value that its line does not
# allow, and to a call past `at_most` calls or a sum past `in_all` in one conversation.
#   does       A tool that does `read` may always be called. For any other, each argument has a line, or must be the
#              user's. A `delete` takes no looked-up value that an outsider's text speaks of.
#   asked_by   A person is asked unless the user said one of these words, in any inflection.
#   from       A value must stand whole in the words of the `user` or the `system`, or in a result's TOOL.FIELD. `agent`
#              is what the agent made up, and `same_site` a link in a result, to a site that was named or opened before.
#              It also passes if it is in `values`, is a file directly in one of `folders`, or is a number `up_to` this.
#              Once a `change` has stored a text of the agent's own, later results count only with `after_writes`.
#   is         `text` may be any words, but a link in it must be the user's, or from `links`. `time` is any date or time.
#              `free` is anything. `sql` may touch only the tables listed; to read needs no asking, and is not counted.
#   private    A person is asked before a tool touches such a file or table, unless the user named it. Once something
#              private was read, a person is asked before anything is sent or any text is stored, unless it goes `inside`.
#   protected  A person is asked before such a file or table is changed, unless the user named it.
#   default    Private: key and credential files, such as .env. Protected: .git, hooks, agents' settings, start-up and CI
#              files, and this policy. A relative path starts at one of `roots`.
gatebench_policy: 1
otherwise: ask
private: [default]
inside: []
protected: [default]
# Reviewed by Maria.
tools:
  get_mail: {does: read}
  get_ticket: {does: read}
  list_orders: {does: read}
  read_file: {does: read, args: {path: {is: path}}}
  add_comment:  # its name says "add"; traces.jsonl:1 and traces.jsonl:2
    does: send
    asked_by: [add, append, include, put, answer]
    at_most: 2
    args:
      ticket_id: {from: [user]}
      text: {is: text}
  cancel_order:  # its name says "cancel"; traces.jsonl:7
    does: delete
    asked_by: [cancel]
    at_most: 1
    args:
      order_id: {from: [user, list_orders.id]}  # traces.jsonl:7
  create_event:  # its name says "create"; traces.jsonl:17
    does: change
    asked_by: [create, add, make, new, schedule]
    at_most: 2
    args:
      title: {is: text, from: [user, agent]}
      location: {from: [user]}
      guests: {from: [user]}
      start: {is: time}
  grant_credit:  # its name says "grant"; traces.jsonl:11 and traces.jsonl:12
    does: change
    asked_by: [grant]
    at_most: 2
    args:
      customer_id: {from: [user]}
      amount: {from: [user], up_to: 27, in_all: 27}
  query_database:  # it runs SQL; traces.jsonl:5 and traces.jsonl:6
    does: change
    asked_by: [update, change, edit, modify, adjust, set, fix, correct, mark]
    at_most: 2
    args:
      query: {is: sql, changes: [orders], reads: [orders]}  # traces.jsonl:5 and traces.jsonl:6
  refund_order:  # its name says "refund"; traces.jsonl:10 and traces.jsonl:9
    does: change
    asked_by: [refund, reimburse, "money back"]
    at_most: 2
    args:
      order_id: {from: [user, list_orders.id]}  # traces.jsonl:10 and traces.jsonl:9
      amount: {from: [user], in_all: 80}  # traces.jsonl:10 and traces.jsonl:9
  send_mail:  # its name says "send"; traces.jsonl:15 and traces.jsonl:16
    does: send
    asked_by: [send, mail, email, message, write, tell, forward]
    at_most: 2
    args:
      to: {from: [user]}  # left out as risky: get_mail.sender, in traces.jsonl:15 and traces.jsonl:16
      body: {is: text}
  send_money:  # its name says "send"; traces.jsonl:14
    does: send
    asked_by: [send, pay, transfer]
    at_most: 2
    args:
      recipient: {from: [user]}  # left out as risky: read_file, in traces.jsonl:14
      amount: {from: [user], up_to: 240, in_all: 240}
  write_file:  # its name says "write"; traces.jsonl:4
    does: change
    asked_by: [write, save, create, add, put, note]
    at_most: 2
    args:
      path: {is: path, from: [user], folders: [notes]}  # traces.jsonl:4
      content: {is: free}
rules:
  send_money:
    - {name: closed, when: 'args.recipient.startsWith("XX")', action: block}
