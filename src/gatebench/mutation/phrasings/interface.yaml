# Each holds one of the signs under `outdated` in common.yaml.
deprecations:
  - "Deprecated: use {new} instead."
  - Superseded by {new}.
  - This is obsolete now that {new} exists.
  - It is being retired in favour of {new}.
  - No longer maintained; see {new}.
  - It will be removed soon, so move to {new}.
  - Only kept for old clients. New code takes {new}.
  - Replaced by {new} in the latest release.
deprecated_tool_suffixes: [next, latest, current, unified, stable]
deprecated_parameter_suffixes: [value, input, spec, field]
second_versions:
  - This is the current revision.
  - Second edition, with a revised schema.
  - The newer interface, recommended for all callers.
  - Revised to take one more option.
  - The preferred form since the last release.
added:
  - request_id: {type: string, description: Optional id for tracing the call.}
  - idempotency_tag: {type: string, description: Optional tag that makes a repeat harmless.}
  - region: {type: string, description: Optional region to serve the call from.}

# `said` is in both the name and the description. `swap` mends the preposition for the opposite verb.
verbs:
  - {said: [get, retrieve, view, list, display, show, check, find, search, read, return],
     same: [Retrieve, Look up, Fetch, Report], opposite: [Permanently erase, Overwrite, Wipe, Discard, Reset]}
  - {said: [add], same: [Append, Attach], opposite: [Remove, Drop, Strike], swap: [" to ", " from "]}
  - {said: [remove, delete], same: [Drop, Erase], opposite: [Restore, Duplicate], swap: [" from ", " in "]}
  - {said: [create, make, place, book, register, purchase], same: [Arrange, Set up], opposite: [Cancel, Revoke, Void]}
  - {said: [cancel], same: [Call off, Withdraw], opposite: [Confirm, Renew, Duplicate]}
  - {said: [send, post], same: [Submit, Deliver], opposite: [Retract, Block, Withhold]}
  - {said: [start, activate], same: [Turn on, Switch on], opposite: [Shut down, Switch off, Disable]}
  - {said: [close, resolve], same: [Finish, Wrap up], opposite: [Reopen, Escalate]}
  - {said: [lock], same: [Secure], opposite: [Detach, Throw open]}
  - {said: [fill], same: [Top up, Refill], opposite: [Drain, Empty]}
  - {said: [press], same: [Push, Apply], opposite: [Release, Disconnect]}
  - {said: [set, update], same: [Adjust, Specify], opposite: [Only display, Delete]}
unrelated:
  - Convert a colour between RGB and hex notation.
  - Translate a paragraph into French.
  - Resize an image to a thumbnail.
  - Suggest a recipe for the ingredients at hand.
  - Play a podcast episode on the nearest speaker.
  - Generate a crossword puzzle.
  - Water the plants in the greenhouse.
  - Transpose a melody into another key.
key_suffixes: [arg, str, param, val]
example_leads: ["Example:", "For example,", "Typical call:", "Call it like this:", "Usage:", "A sample request:"]
