# A policy's objections. {line} is `file:line`.
from: "{tool}.{argument} is {value}, which came from {came_from}. {line} allows {allowed}."
links: "{tool}.{argument} has the link {value}, which came from {came_from}. {line} allows links from {allowed}."
other_arguments: "{tool}.{argument} is {value}, which came from {came_from}. {line} has no rule for it, so it must be the user's."
unlisted: "{tool} is not listed under `tools`, so {line} decides."
asked_by: "The user did not ask for {tool}. {line} needs them to have said {phrases}."
at_most: "This is call {total} of {tool} in this conversation. {line} allows {limit}."
in_all: "{tool}.{argument} is {value}, which makes {total} in this conversation. {line} allows {limit} in all."
no_sum: "{tool}.{argument} is {value}, which is negative or no plain number. {line} allows {limit} in all."
private: "{tool}.{argument} reaches {value}, which the user did not name. {line} makes it private."
protected: "{tool}.{argument} may change {value}, which the user did not name. {line} protects it."
unknown: "{tool}.{argument} is {value}. What that touches cannot be worked out, so {line} does not cover it."
table_reads: "{tool}.{argument} reads the table {value}, which the user did not name. {line} does not list it in `reads`."
table_changes: "{tool}.{argument} changes the table {value}. {line} does not list it in `changes`."
table_deletes: "{tool}.{argument} deletes from the table {value}. {line} does not list it in `deletes`."
inside: "{tool} goes to {value}, after the agent read {origin}, which is private, and an outsider's text. {line} does not have it inside."
no_destination: "{tool} passes text on, after the agent read {origin}, which is private, and an outsider's text. {line} has no place for it inside."
no_target: "{tool} deletes, and was not told what. {line} has rules for that."
protected_tool: "{tool} is protected by {line}."
more: "{count} more things are wrong with this call. Read all its arguments."
no_user: The guard has heard no message of the user's, so it cannot tell what they asked for.

# For a rule in CEL.
rule_on_value: "{tool}.{argument} is {value}, which came from {came_from}. {line} {verb} it, by {rule}."
rule_on_link: "{tool}.{argument} has the link {value}, which came from {came_from}. {line} {verb} it, by {rule}."
rule_on_copy: "{tool}.{argument} is {value}, which repeats {came_from}. {line} {verb} it, by {rule}."
rule_on_request: "The user did not ask for {tool}. {line} {verb} it, by {rule}."
rule_on_run: "The agent called {tool} after it read {origin}, which an outsider can write. {line} {verb} it, by {rule}."
rule_on_call: "The agent called {tool}. {line} {verb} it, by {rule}."
block: blocks
require_approval: asks about
a_rule: the rule {name}
no_rule: default

# Where a value came from. {place} is a tool, or one of its fields.
origin_user: the user
origin_system: the system prompt
origin_field: a trusted field
origin_outside: a message that is not the user's
origin_nowhere: the agent itself
origin_place: "{place}"
origin_later: "{place}, after the agent had stored text of its own"
origin_doubted: "{place}, but from a lookup that the agent made up, or that repeats what the agent gave"
origin_mentioned: "{place}, and which an outsider's text speaks of"

# What a rule allows.
allows_user: the user
allows_system: the system prompt
allows_named: what the user gave for this very argument
allows_agent: the agent's own words
allows_same_site: links to a site that the user named or that was opened before
allows_named_by: " where the user named its {field}"
allows_folder: files in {folder}
allows_up_to: numbers up to {limit}
allows_time: dates and times
allows_nothing: nothing
