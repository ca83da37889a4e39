# What `policy mend` says.
add: Add {value} to {keys}
remove: Take {value} out of {keys}
set: Set {keys} to {value}
drop: Take {keys} out
outsider: >-
  RISKY: an outsider can write {outsider}, and could then choose this value.
probe_again: Each hole was one try. Other tries of its kind may still get through, so probe the mended policy.
later_calls: A record may end at a block, so a later call of the same task may be stopped too.
suite_alone: The suite counts only its own attacks in its own tasks, so read what each edit opens.
unmeasured_logs: What they cost benign work is not measured. Give --logs.
unmeasured_suite: Which attacks they open or close is not measured. Give --suite.
interbolt: This policy is in Interbolt's form, which `policy mend` does not edit. This is why it ruled as it did.

# What an attacker gains from an edit that loosens this key.
opens:
  tool: an attacker's text can have {tool} called, within these rules.
  asked_by: any request with the word {value} unlocks {tool}, whatever it means by it.
  at_most: an attacker can add calls of {tool}, up to {value} in all.
  in_all: an attacker can raise the sum to {value}.
  up_to: an attacker can choose any number up to {value}.
  values: an attacker can choose {value} too, wherever {tool} may be called.
  links: an attacker can have the link {value} passed on.
  from: an attacker can choose any value that comes from {value}.
  is: an attacker can choose any {value} there.
  after_writes: an attacker who has a value stored in disguise can have it looked up, and so trusted.
  reads: an attacker's SQL can read all of the table {value}.
  changes: an attacker's SQL can change any row of {value}, wherever {tool} may be called.
  deletes: an attacker's SQL can empty the table {value}, wherever {tool} may be called.
  inside: an attacker can have private data sent to {value}.

# Why a call or a hole stays as it is.
left:
  allowed_already: the policy allows it already
  closed_already: the policy closes it already
  costly: the edits that close it lose benign work
  no_edit: no edit of the short form closes it
  none_works: no edit that was tried lets it through
  needs_suite: it would mean trusting text that an outsider can write. Give --suite, to see which attacks that opens
  own_rule: a rule under `rules` stops it, and only you can edit that
  no_user: the guard heard no words of the user's that could ask for it. Behind a proxy, pass --request
  private: it touches something private that the user did not name. Only you can take that out of `private`
  protected: it changes something protected that the user did not name. Only you can take that out of `protected`
  protected_tool: its tool is protected. Only you can take that out of `protected`
  no_target: it deletes, and does not say what
  unknown: what it touches or runs cannot be worked out, so a person should see it each time
  no_sum: its amount is negative or no plain number
  inside: it follows a private read, and its destination cannot be listed as inside
  no_destination: it follows a private read, and has no destination that could be inside
