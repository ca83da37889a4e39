"""Where each value in a tool call came from, and whether it may be trusted.

A model's output carries no labels, so values are matched by content. Two questions are kept apart, because their
mistakes differ.

**May this value be trusted?** (`trust.py`, which compares by `texts.py`.) In doubt, no.

**Where may it have come from?** (`tracing.py`.) In doubt, from anywhere. This answer explains a verdict and serves
rules on copied text. It can take trust away, and never gives any.

`labelling.py` puts the two answers together as the labels that a policy sees, and is the place to start reading.
`origin.py` names what it can say.

These invariants hold, and `tests/guards/origins/test_invariants.py` has a property test for each:

1. **Only three witnesses give trust:** the words of the user or the system prompt, the whole of a result field that
   the policy calls trusted, and the result of a tool that it calls trusted.
2. **A value is compared whole.** No part, extension or look-alike of a trusted address, link, path, number or id is
   trusted, and none can be put together from trusted words. Another spelling of the same one is trusted.
   `cutting.py` says where a value in a text begins and ends.
3. **What the agent wrote never comes back as trusted.** A tool can join, split or decode what it was given, so once
   the agent has stored anything untrusted, no later result gives trust. Nor does a result vouch for what its own call
   was given: whole, cut short, in up to three pieces, or in a common encoding. If that call had an argument that the
   agent made up, the result also vouches for nothing that an outsider's text had before.
4. **Damage to a result never adds trust.** Text that lacks the shape which the policy describes vouches for nothing.
5. **Reading more never hides a copy.** What was traced to a result stays so for the rest of the conversation.
6. **Forgetting never adds trust.** Memory is bounded. What is forgotten vouches for nothing, and is still traced.
"""
