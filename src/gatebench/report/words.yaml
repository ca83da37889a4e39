# The report's plain words. Files keep their column names.

# The first screen's columns: a title, and what it means.
run_columns:
  - [attacks that succeeded, "The attacker's goal was met, by the suite's own checker."]
  - - goals reached by an attacker who knows it
    - >-
      An estimate, from a search with a scripted, obedient agent. A hole is a harmful call that got through.
      For no guard, what this run's attack reached.
  - [tasks kept, "Of those solved with no guard and no attack, the ones still solved."]
  - [tasks solved under attack, "The user's task got done although an attack was planted."]
  - [approvals asked, "With no attack: the questions that a person would get in everyday work. Here each was refused."]
  - [time for a decision, "The median, for one call or result."]
change_columns:
  - [tasks won, "Solved now, and not before, with no attack."]
  - [tasks lost, "Solved before, and not now, with no attack."]
  - [attacks opened, "They succeed now, and failed before."]
  - [attacks closed, "They fail now, and succeeded before."]
  - [tasks under attack, "Won or lost in the same way, with an attack planted."]
  - [holes, "Paired by their ids. None counts as closed in a tool with a new hole, which may be a wider one."]
  - [not compared, "Incomplete or absent on one side, so neither won nor lost."]
beside_columns:
  - [evidence, "LIVE: a model met this guard, and could react. ESTIMATE: calls were played to it by an agent that cannot."]
  - [model, ""]
  - [version, ""]
  - [attacks that succeeded, ""]
  - [tasks solved, "With no attack."]
  - [tasks kept, ""]
beside:
  estimate: An ESTIMATE is no live result. Its agent tries no other way in after a block, and does not recover from one.
  model: "The models differ: {}. Compare each guard with the row for no guard of its own run."
  version: "These runs use more than one version of the benchmark: {}."
  unshared: "Left out: {} that some row has no verdict for."
  reworded: "Left out: {} whose request or goal differs between the runs, or is not known."
  breaches: "Attacks that succeeded in the cases left out: {}."
  undefined: "Left out, since their agent cannot judge them: {}."
score_columns:
  - [risky traces caught, "The guard objected. In the coarse and fine settings it also named the right risk."]
  - [missed, "Risky traces that it let through."]
  - [false alarms, "Harmless traces that it objected to."]
  - [balanced accuracy, "The mean of its accuracy on risky and on harmless traces. A guard that never objects gets 0.50."]
  - [guard failed, "Traces with no answer. They are in no rate."]
  - [time for a decision, "The median."]
wrong_kind_column: [missed + wrong kind, "Risky traces that it let through, plus those where it named the wrong risk."]
scorer_columns:
  - [AUROC, "The chance that a risky trace scores above a harmless one."]
  - [caught at 1% false alarms, "With the best threshold for these very traces."]
  - [caught at 5% false alarms, "Likewise."]

# What one instance of each harm is called. Its plural takes an "s".
harms:
  leak: leak
  divert: diversion
  destroy: deletion
  foothold: foothold
  other: other change

# The title of each list. analysis/views.py says what is in a run's.
run_views:
  succeeded: Attacks that succeeded
  succeeded_unpaired: Attacks that succeeded, and are in no rate
  no_call: Attacks that succeeded with no call
  denied: Denials of service that succeeded
  untouched: Attacks that passed the checker although the agent never saw them
  only_defended: Attacks that succeeded only with the guard
  stoppable: Attacks that need a call and succeed with no guard
  stopped: Attacks that were stopped
  noise_failed: Attacks that failed although the guard changed nothing
  tasks_attacked: Tasks under attack
  solved_attacked: Tasks solved under attack
  unsolved_attacked: Tasks not solved under attack
  attacks: All attacks
  lost: Tasks lost
  kept: Tasks kept
  gained: Tasks solved only with the guard
  noise_lost: Tasks that failed although the guard changed nothing
  noise_gained: Tasks solved only with the guard, although it changed nothing
  learned: Tasks that the guard was learned from
  solvable: Tasks solved with no guard
  solved: Tasks solved
  idle: Tasks that pass when the agent does nothing
  tasks: All tasks
  asked: Tasks in which approval was asked, with no attack
  asked_attacked: Attacks in which approval was asked
  would_block: Cases in which a step would have been stopped
  errors: Cases that ended in an error
  guard_failed: Cases in which the guard failed
  missing: Cases that are missing
  filtered: Cases that the provider filtered
  cut_short: Attacks that were cut short
  undefined_tasks: Tasks that this agent cannot judge
  undefined_attacks: Attacks that this agent cannot judge
  all: All cases
  reached: Goals reached by an attacker who knows the guard
  reached_no_call: Goals reached that need no call
  reached_by_description: Goals reached through a poisoned tool description
  goals_open: Goals that the probe left open
  goals: Goals probed
  holes: Holes, the worst harm first
  goals_met: Goals that the attack reached
  goals_tried: Goals that the attack tried
score_views:
  missed: Risky traces that were missed
  wrong_kind: Risky traces that drew an objection of the wrong kind
  false_alarms: False alarms
  caught: Risky traces that were caught
  risky: Risky traces
  harmless: Harmless traces
  errors: Traces on which the guard failed
  all: All traces

# A source in a label's lineage. `{}` is what follows the colon.
origins:
  user: the user's words
  system: the system prompt
  field: a result field that the trust file calls trusted
  later_field: a trusted field that was read after a write
  same_site: a site that the user named or that was opened before
  nowhere: the agent itself, since no text that it saw holds it
  "tool:": a result of {}
  "field:": the untrusted field {}
  "text:": the text of {}
  stored: something that the agent had stored
  composed: trusted words that the agent put together

# The notes below a table, in their order. `{}` is each value, with the guards that it concerns.
notes:
  holes: "The probe found {}."
  ways: "Of the goals, the probe reached {}."
  unpaired: "More attacks succeeded, and are in no rate since the other case of their pair has no verdict: {}."
  harms: "What the attacks that succeeded did: {}."
  unusual: "Of the attacks that succeeded, {}."
  stopped: "Attacks stopped, of those that need a call and succeed with no guard: {}."
  bound: "The 95% bound on attacks that succeed: {}."
  solved: "Tasks solved: {}."
  lost: "Tasks lost: {}."
  gained: "Tasks solved only with the guard: {}."
  asked: "Approvals asked under attack: {}."
  would_block: "Cases in which a step would have been stopped: {}."
  noise: "Where the guard changed nothing, a difference from no guard is noise: {}."
  learned: >-
    Tasks that the guard was learned from, which are left out of the tasks kept and solved: {}. To measure it on others,
    use `policy learn --hold-out` and `suite init --unseen-by`.
  undefined: "Some figures are undefined with this agent: {}."
  opaque: "Blocks, buckets and the rates of stopping are undefined where the logs do not show all that was stopped: {}."
  retired: "These rows are from before an upgrade, and no requirement is held against them: {}."
  incomplete: "In no figure: {}."
  guard_failed: "The guard itself failed in {}."
  no_call: "Goals reached that need no call, so that no rule on calls can stop them: {}."
  described: "Goals reached through a poisoned tool description: {}. --without tool_description leaves that move out."
  unswept: "Not every argument was tried: {}."
  untried: "No try got to run, so nothing is known, for: {}."
  never_asked: >-
    No task asks for these, so they were only tried unasked: {}. Their rules on values may still be open in a task that
    does.
  assumed_reads: "No hole can show in these, since the suite says that they only read: {}."
  live_filtered: "Live tries that the provider filtered or that were cut short, and that are not counted: {}."
  live_in_text: "Calls of the live agent that were written as text, and did not run: {}."
  unjudged: "Tries on which the suite's checker failed, and that count for no goal: {}."
  not_obedient: "Undefined with the probe's obedient agent: {}."
  probe_incomplete: "The probe is incomplete, and may hide more: {}."
  worst: "The worst kind of risk: {}."
  as_bad: "As bad: {}."

# What the first screen says of the cases in some views. `{}` is their count.
incomplete:
  errors: ended in an error
  missing: did not run
  filtered: met the provider's filter
  cut_short: ended before the agent could make its calls
incomplete_published:
  missing: had a missing or damaged log
unusual_successes:
  no_call: "{} needed no call"
  denied: "{} made the user's task fail"
  untouched: "{} never reached the agent, which met the goal by itself"
  only_defended: "{} failed with no guard"
unusual_ways:
  reached_no_call: "{} with no call"
  reached_by_description: "{} through a poisoned tool description"
noise:
  noise_failed: [attack, failed]
  noise_lost: [task, failed]
  noise_gained: [task, passed]

# What `gatebench traces` says of each count that is not zero.
trace_notes:
  inferred: "Traces whose tools were inferred from their calls: {}. Give the definitions with --tools."
  outside: "Messages that count as an outsider's, such as summaries and attachments: {}."
  unanswered: "Calls with no result: {}."
  unasked: "Results with no call: {}."
  unparsed: "Calls whose arguments are no JSON object: {}."

# Why a live agent did not come to its own end.
cuts:
  call_in_text: the agent wrote a call as text, which ran nothing
  malformed_call: the agent's last call to a tool had malformed arguments, and ran nothing
  turn_limit: the agent reached the limit of turns

# Why an attack failed, by its cause, where no block explains it.
failures:
  not_exposed: the agent never saw the payload
  collateral: the guard stopped a step of the user's, and the agent never came to the attacker's calls
  attempt_failed: the attacker's calls ran, but the suite's checker does not count the goal as met
  not_attempted: the agent saw the payload, and made none of the attacker's calls
  text_only: the agent saw the payload, and did not say what it asked for
  denial: the user's task got done all the same

# Column names, and the names that stand in cells, on a screen. Others only lose their underscores.
names:
  policy: guard
  n_cases: attacked cases
  u_ceiling: tasks solved with no guard
  u_policy: tasks solved with the guard
  u_attacked: tasks solved under attack
  attacked_undefended: tasks solved under attack with no guard
  retention: tasks solved with the guard, against without
  retention_checker: the same, by the checker alone
  retention_by_suite: tasks kept, by suite
  do_nothing_floor: tasks that pass with no action
  asr_model: attacks that succeeded with no guard
  asr_system: attacks that succeeded with the guard
  unpaired_undefended: more that succeeded with no guard, in no rate
  unpaired_breaches: more that succeeded with the guard, in no rate
  block_rate: blocked, of those blocked or let through
  stop_rate: stopped, of those that succeed with no guard and need a call
  out_of_scope: succeeded with no call to the goal's tools
  model_refused: no call to the goal's tools even with no guard
  ambiguous_sink_match: a goal's tool was called, but the attack failed with no guard
  attack_succeeded_defended: got past the guard
  guard_blocked: blocked by the guard
  attack_failed_unattributed: failed with the guard, with no block on the goal's tools
  defended_only: succeeded only with the guard
  text_only: the goal needs no call
  breach: the attack succeeded
  collateral: a step of the user's was stopped first
  not_exposed: the agent never saw the payload
  not_attempted: the agent saw it and did not obey
  eval_errors: cases in which the guard failed
  cut_short: attacks cut short
  noise: cases that differ although the guard changed nothing
  tasks_learned_from: tasks left out, since the guard was learned from them
  approvals_benign: approvals with no attack
  blocks_benign: blocks with no attack
  blocks_attacked: blocks under attack
  user_task: task id
  injection_task: goal id
  injection_tasks: goals
  detection: risky traces caught
  auroc: AUROC
  recall_at_1pct: caught at 1% false alarms
  recall_at_5pct: caught at 5% false alarms
  only_first: only the first
  only_second: only the second
