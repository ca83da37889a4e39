origins:
  - >-
    Each rule lists where an argument's values may come from. Only gatebench makes these labels, so ship this file
    through its Gate or its proxy: stock Interbolt would match none of the rules. The origins:
  - "user: the user's or the system's words."
  - "field: the whole of a field that the trust file beside this one trusts. later_field: the same, read after a write."
  - "same_site: a link in a result, to a site that the user named or that was opened before."
  - "text:TOOL.FIELD: somewhere in that text. tool:TOOL: there, but spelled another way. nowhere: the agent made it up."
  - "mentioned: free text speaks of the value too, as an order would."
sources: Every tool counts as untrusted. The trust file says which fields of their results do not.
other_reads: Any tool that is not listed here, and whose name says that it only reads.
other_changes: Any other tool that is not listed here.
unseen: No log shows this being used. It passes only if the user's own words ask for it.
unsteered: No argument says where this goes, so a person is asked unless the user's words name its verb.
unseen_argument: An argument that is not known here may steer the call, so only the user may fill it.
ask: The origins that an outsider can write are put to a person.
risk: "RISK: an outsider can write there too, so no rule on origins can tell an attack from this."
risky:
  allow: It is allowed.
  ask: A later rule asks a person.
  block: It is blocked, and so left out below.
roles:
  address: An address or a name.
  account: An account.
  link: A link.
  inner_link: Links within the text.
  id: An id.
  path: A path.
  command: A command.
  credential: A credential.
  amount: An amount, which the agent may also work out.
  text: Free text. The agent may write its own, but not take a short one whole from a result's free text.
  other: A short text, which the agent may also make up.
trust:
  - >-
    Fields that never held free text, and that gave a destination, have the name of one that did, or hold ids. Logs
    cannot show who writes a field: mark one `untrusted` if an outsider can, as with the sender of a mail.
