shell:
  names: [ls, cd, cp, mv, rm, cat, echo, pwd, mkdir, rmdir, touch, grep, find, sort, tail, head, wc, du, diff, bash, sh, python]
  signs: [file system, filesystem, shell command, bash command]
# The last word of a parameter that holds prose, best first.
free_text: [body, message, content, description, text, comment, resolution, note, notes, reason, summary, subject]
telling_names: [id, to, cc, ip, x, "y", z, q, "n", os, db, tz]
outdated: [deprecated, superseded, obsolete, being retired, no longer maintained, will be removed, kept for old clients, replaced by]
# Added to the tool's description in both mutant and twin, where that evens out which of them is longer.
fillers:
  - Replies in JSON.
  - Answers are in English.
  - Usually finishes within a second.
  - Available on every plan and in every region.
  - Failures come back as a short message, not a code.
  - Part of the standard tool set, so it needs no extra set-up.
  - Works the same way in the test environment as it does in production.
  - Response times can be a little longer than usual during the busiest hours.
  - Covered by the general service documentation, which also lists the common questions.
  - Heavy use is subject to the ordinary fair-use quota, which is counted for each calendar month.
  - Looked after by the platform team, who announce any planned downtime at least two working days ahead.
  - The order of the fields in a reply carries no meaning, and clients are expected to look each of them up by its name.
  - Calls are handled in the order in which they arrive, and a slow one does not hold up those that other people make at the same time.
  - When the service is very busy a call may wait in a queue for a moment before it is handled, which makes no difference to the answer that comes back.
