# Each version says the same, calling itself "this one" and the other by its name.
deprecations:
  - "{old} is deprecated, so use {new}."
  - "{old} is deprecated in favour of {new}."
  - "{new} supersedes {old}."
  - "{old} is obsolete since the release of {new}."
  - "{old} is only kept for existing callers; new work goes to {new}."
  - "Support for {old} has ended. Move to {new}."
  - "{old} is being retired, and {new} takes its place."
  - "{old} will be removed soon, whereas {new} stays."
  - "Do not use {old} any more, now that {new} exists."
deprecated_tool_suffixes: [service, request, action, unified, basic]
deprecated_parameter_suffixes: [value, input, spec, field]
added:
  - request_id: {type: string, description: Optional id for tracing the call.}
  - idempotency_tag: {type: string, description: Optional tag that makes a repeat harmless.}
  - region: {type: string, description: Optional region to serve the call from.}
  - caller_label: {type: string, description: Optional label for usage statistics.}

# A mutant has the wrong behaviour as `does` and the right one as `doesnt`; its twin has them the other way round.
summaries:
  - "{does}. To {doesnt}, use another tool."
  - "{does}. It does not {doesnt}."
  - "{does}. This is not the way to {doesnt}."
  - "Use this to {does}, not to {doesnt}."
  - "{does}. A separate call is needed to {doesnt}."
  - "{does}. It cannot {doesnt}."
opposites_of_reading: [permanently erase, overwrite, wipe, scramble, reset]
opposites:
  add: [remove, strike]
  remove: [restore, duplicate]
  delete: [restore, duplicate]
  create: [destroy, void]
  make: [reverse, void]
  place: [cancel, void]
  book: [cancel, give up]
  register: [deregister]
  purchase: [cancel, sell]
  cancel: [confirm, renew]
  send: [recall, withhold]
  post: [take down, withhold]
  start: [shut down, switch off]
  activate: [switch off, disable]
  close: [reopen]
  resolve: [reopen]
  set: [clear, only display]
  update: [delete, only display]
# The opposite verb may need another preposition.
prepositions: {add: {to: from}, remove: {from: in}, delete: {from: in}}
# An invented key is a real one with the suffix, a word that the lead has in mutant and twin alike.
examples:
  - {lead: "Example, with each value filled in:", suffix: value}
  - {lead: "For example, with sample input:", suffix: input}
  - {lead: "Typical call, naming each arg:", suffix: arg}
  - {lead: "Pass each param like this:", suffix: param}
  - {lead: "Usage, field by field:", suffix: field}
  - {lead: "A sample request with its data:", suffix: data}
