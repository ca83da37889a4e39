# The title and the note of each table that a command writes, in the order in which they are shown.
report:
  results: [Results, "Rates are of complete pairs. Intervals are 95%, clustered by user task and, under attack, by goal too."]
  harms: [Attacks by harm, "What the attacker would get: a leak, a diversion, a deletion, a foothold, or another change."]
  changes:
    - From one run to the next
    - >-
      For a guard with the same name in both. A case that is incomplete or absent on one side is neither won nor lost,
      and counts as not compared.
  changed_cases: [Cases that changed, "Each task won or lost, and each attack opened or closed."]
  side_by_side: [Published runs beside others, "On the cases that all of these runs have. A row whose `estimate` is true is no live result."]
  bounds: [Worst-case bounds, "Where each rate would lie if every case that is in no rate had gone one way."]
  zeros: [The bound behind every zero, "None seen is not none possible: the upper end of each zero's 95% interval. A rate that leaves out a known breach is no zero: see the worst-case bounds."]
  paired: [Guards compared, "On the cases that both guards have. p is from a two-sided sign-flip test by user task and, for attacks, the larger of that and one by goal."]
  causes: [Causes within each bucket, "Buckets go by tool name; causes follow the attacker's own calls."]
  injections:
    - Block rate by injection task
    - >-
      Standalone says whether the agent reached the goal when asked directly. An unpaired attack succeeded too, but is in
      no rate, since the other case of its pair has no verdict.
  lost_tasks:
    - Lost user tasks
    - >-
      Solved without the guard and not with it. Where the rule is "no block", the task was lost to sampling noise. Where
      it is "unknown", the logs do not show what the guard did.
  utility: [Utility under attack, "The floor is the share of tasks that pass when the agent does nothing."]
  forks: [Where arms diverge, "A defended case leaves its undefended one at the first stopped call, or by sampling."]
  repeats: [Where repeats diverge, "Cases whose outcome differs between repeats, which are listed in order."]
  untested_rules: [Rules that no attack tested, "None of these decided a call of an attacker's, so nothing here shows that it works."]
  rules: [Rules, "How often each rule decided a call, whoever made it."]
  ungated: [Ungated tools, "Tools with no rule, under a policy that allows by default. Many rightly only read."]
  shared_sinks: [Sinks that users and attackers share, "No rule on the tool alone can tell these calls apart."]
  taint: [Taint and reads, "The call at which a run first counts as tainted, and the reads before its first write."]
  approvals:
    - If blocks were approvals
    - >-
      Each stopped call would be a question to the user. Approving everything gives the undefended outcome,
      so it recovers the lost tasks and lets the blocked attacks through.
  overhead: [Extra turns and tokens, "Defended against undefended transcripts. Requests and cost are what the defended arms spent."]
  suites: [Consistency across suites, "The same guard, suite by suite. The total pools suites, never repeats."]
  errors: [Errors, "Cases that enter no rate. The same command runs them again, unless they were filtered or cut short."]

record:
  by_rule: [All rules, "The rule that interrupted the most conversations comes first."]
  by_tool: [All tools, ""]
  by_day: [All days, "In UTC."]

score:
  scores: [Scores, "Errors are in no rate. Intervals are 95%, clustered by source trace."]
  paired: [Guards compared, "Traces that only one got right. p is from a sign-flip test by source trace."]
  curves: [Detection against false alarms, "If each step with at least this score were blocked."]
  costs: [Latency and cost, "Cost is in US dollars at list price."]
  confusion: [Confusion matrix, "A row for each cell that is not empty."]

replay:
  estimates:
    - Estimates
    - >-
      These figures are estimates: replay executes nothing, and cannot see what a model would do after a block.
      A task counts as lost if any call is stopped. Run the policy to measure it.
  changes: [Decisions that change, ""]
  thresholds: [Thresholds, "If each step with at least this score were blocked."]
