# What `policy learn` asks at its end, the riskiest first.
granted: >-
  These take a value from where an outsider can write, and are allowed. No rule can tell them from an attack. Can you
  accept that? If not, take the origin out of its line.
reads: These seem only to read, so their arguments have no rules. Does one change or send anything? Then give it a `does`.
fields: Can an outsider write one of these fields? Values from them are trusted. If so, take it out of each `from`.
private: >-
  What is private, beside key files? List such paths, tables and fields under `private`, and who may get them under
  `inside`. Whatever else the agent reads, an attacker can have sent to anyone whom the policy allows.
never_sent: "Benign work sends nothing after it has read these, so they could be private at no cost:"
secrets: "Benign work sends something after it has read these, which seem to be secrets:"
unasked: >-
  With which words do users ask for these? The logs show none, so the agent may call them unasked, on values that it
  looked up. List the words under `asked_by`.
few: These rest on one or two conversations. Was each of those benign?
withheld: >-
  Benign work takes these from where an outsider can write, so such a call {fate}. Is that too often? To allow one, add it
  to its line.
ordered_deletion: "{tool}: deleting what an outsider's text speaks of, which `does: change` allows and `does: delete` does not"
ask: is put to a person
block: is blocked
