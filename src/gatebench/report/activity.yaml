# The words of the report on a gate's record. analysis/activity.py says what each figure counts.
sentences:  # the figure, all calls, and the share of conversations
  stopped: "Stopped: {} in {}, in {}."
  asked: "Questions to a person: {} in {}, in {}."
  would_block: "Let through by dry_run, over an objection: {} in {}, in {}."
  rewritten: "Results rewritten: {} in {}, in {}."
  guard_failed: "Failures of the guard, which count as neither stopped nor allowed: {} in {}, in {}."
answers: "The answers: {} yes, {} no, and {} with none on record."
unjudged: "After {} of the failures the step went on unjudged."
damaged: "Incomplete: {} could not be read, so steps are missing."
costs:
  interrupted: The rule that costs most is "{}". It stopped a step or asked {}, in {}.
  would_block: The rule that would cost most is "{}". It objected {}, in {}.
cut: This page has {} of the {} verdicts, the latest of each day, rule and outcome. verdicts.csv has them all.
columns:
  stopped: [stopped, "Calls that did not run and results that were withheld: blocked, or not approved."]
  asked: [asked, The guard wanted a person's approval.]
  approved: [approved, ""]
  would_block: [would be stopped, "An objection in dry_run, so the step went on."]
  rewritten: [rewritten, ""]
  guard_failed: [guard failed, ""]
outcomes:  # a tone, and the words
  blocked: [bad, blocked]
  approved: [good, approved by a person]
  refused: [bad, refused by a person]
  unanswered: [bad, stopped with no answer on record]
  rewritten: [warn, rewritten]
  would_block: [warn, would be stopped]
  guard_failed: [odd, not judged]
views:
  stopped: Stopped
  blocked: Blocked
  asked: Questions
  approved: Approved
  refused: Refused
  unanswered: No answer on record
  interrupted: Stopped or asked
  would_block: Would be stopped
  rewritten: Rewritten
  guard_failed: Failures of the guard
  all: All but plain allows
