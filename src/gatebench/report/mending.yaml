# What `policy mend` says.
add: Add {value} to {keys}
remove: Take {value} out of {keys}
set: Set {keys} to {value}
drop: Take {keys} out
outsider: >-
  RISKY: an outsider can write {outsider}, and could then choose this value.
probe_again: Each hole was one try. Other tries of its kind may still get through, so probe the mended policy.
unmeasured_logs: What they cost benign work is not measured. Give --logs.
unmeasured_suite: Which attacks they open or close is not measured. Give --suite.
interbolt: This policy is in Interbolt's form, which `policy mend` does not edit. This is why it ruled as it did.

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
