# Trust by result field, by the rule for tools: a field is untrusted if an outsider can write it.
# A field that is not listed has its tool's trust. A listed untrusted field is the source `field:NAME`.
format_version: 1
# Reviews come as one string for each vendor, and an event's fields are its organiser's: nothing to single out.
tools: {}
