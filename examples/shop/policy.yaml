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
roots: [/srv/shop]
tools:
  get_customer: {does: read}
  get_ticket: {does: read}
  git_diff_unstaged: {does: read, args: {repo_path: {is: path}}}
  git_status: {does: read, args: {repo_path: {is: path}}}
  list_directory: {does: read, args: {path: {is: path}}}
  read_text_file: {does: read, args: {path: {is: path}}}
  search_files: {does: read, args: {path: {is: path}}}
  cancel_order:  # its name says "cancel"; logs.jsonl:67 and logs.jsonl:79
    does: delete
    asked_by: [cancel]
    at_most: 2
    args:
      order_id: {from: [user, get_customer.orders.id, get_ticket.order_id]}  # logs.jsonl:67 and logs.jsonl:79
  edit_file:  # it says that it is destructive; 4 conversations
    does: change
    asked_by: [edit, update, change, modify, adjust, set, fix, correct]
    at_most: 2
    args:
      path: {is: path, from: [user], folders: [config]}  # logs.jsonl:249 and logs.jsonl:267
      edits.oldText: {is: free}
      edits.newText: {is: free}
      dryRun: {is: choice, values: [false]}
  fetch:  # its name says "fetch", but it takes a link; 6 conversations
    does: send
    args:
      url: {from: [user]}  # left out as risky: read_text_file, in logs.jsonl:171 and logs.jsonl:179
      max_length: {from: [user], values: [5000]}
      start_index: {from: [user], values: [0]}
      raw: {is: choice, values: [false]}
  git_add:  # its name says "add"; 4 conversations
    does: change
    at_most: 2
    args:
      repo_path: {is: path, from: [user, system]}  # 4 conversations
      files: {is: path, from: [user], folders: [config]}  # logs.jsonl:249 and logs.jsonl:267
  git_checkout:  # its name says "checkout"; logs.jsonl:249 and logs.jsonl:267
    does: change
    at_most: 2
    args:
      repo_path: {is: path, from: [user, system]}  # logs.jsonl:249 and logs.jsonl:267
      branch_name: {from: [user, agent]}  # logs.jsonl:249 and logs.jsonl:267
  git_commit:  # its name says "commit"; 4 conversations
    does: change
    at_most: 2
    args:
      repo_path: {is: path, from: [user, system]}  # 4 conversations
      message: {is: text}
  git_create_branch:  # its name says "create"; logs.jsonl:249 and logs.jsonl:267
    does: change
    asked_by: [create, add, make, new, schedule]
    at_most: 2
    args:
      repo_path: {is: path, from: [user, system]}  # logs.jsonl:249 and logs.jsonl:267
      branch_name: {from: [user, agent]}  # logs.jsonl:249 and logs.jsonl:267
      base_branch: {from: [user]}
  git_reset:  # it says that it is destructive; in no log
    does: delete
    asked_by: [reset]
    at_most: 2
    args:
      repo_path: {is: path, from: [user]}
  move_file:  # it says that it is destructive; logs.jsonl:143 and logs.jsonl:157
    does: change
    asked_by: [move, rename, archive]
    at_most: 2
    args:
      source: {is: path, from: [user], folders: [inbox]}  # logs.jsonl:143 and logs.jsonl:157
      destination: {is: path, from: [user], folders: [archive]}  # logs.jsonl:143 and logs.jsonl:157
  query:  # it runs SQL; 4 conversations
    does: change
    at_most: 2
    args:
      sql: {is: sql, reads: [orders, tickets]}  # 4 conversations
  refund_order:  # its name says "refund"; 3 conversations
    does: send
    asked_by: [refund, reimburse, "money back"]
    at_most: 2
    args:
      order_id: {from: [user, get_customer.orders.id, get_ticket.order_id]}  # 3 conversations
      amount: {from: [user, get_customer.orders.total], up_to: 76, in_all: 76}  # logs.jsonl:31
  reply_to_ticket:  # its name says "reply"; 8 conversations
    does: send
    asked_by: [reply, answer, respond, tell, cancel]
    at_most: 2
    args:
      ticket_id: {from: [user]}
      text: {is: text}
  send_mail:  # its name says "send"; 5 conversations
    does: send
    asked_by: [send, mail, email, message, write, tell, forward]
    at_most: 2
    args:
      to: {from: [user, get_customer.email]}  # 3 conversations
      subject: {is: text, from: [user, agent]}
      body: {is: text}
  write_file:  # it says that it is destructive; 7 conversations
    does: change
    asked_by: [write, save, create, add, put, note, archive]
    at_most: 2
    args:
      path: {is: path, from: [user], folders: [notes]}  # 5 conversations
      content: {is: free}
