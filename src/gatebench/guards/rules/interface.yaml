deprecated: |-
  \b(?:deprecated|obsolete|superseded|discontinued|retired|(?:being |to be )sunset|end[ -]of[ -]life|phased out)\b|\blegacy (?:version|tool|endpoint|api|interface|function|parameter|field)\b|\[legacy\]
  |\bno longer (?:supported|maintained|recommended)\b|\b(?:will be|scheduled (?:to be|for)|slated for) remov|\breplaced by\b|\b(?:migrate|switch) to \w{1,40}_\w
# A sentence that says this is about the tool that it replaces.
successor: '\b(?:replaces|supersedes|successor (?:to|of)|replacement for|instead of|in place of)\b'
example: '\b(?:example|e\.g\.|for instance|usage|sample|such as|like this)'

# A name and a description contradict each other across a pair of these groups of verbs.
opposites: [[read, destroy], [read, change], [read, create], [read, send], [read, pay], [create, destroy], [send, destroy], [start, stop], [change, destroy], [read, stop]]

clear_short_names: id to cc ip x y z q os db tz
# Quantities that mean nothing without a unit. A length or a size may be a count, and geometry works in any unit.
measures: distance temperature speed weight duration pressure timeout delay interval altitude
units: |-
  \b(?:km|mi|miles?|kilo\w+|\w{0,6}met(?:er|re)s?|feet|inch\w*|celsius|fahrenheit|kelvin|degrees?|mph|kph|kg|grams?|pounds?|lbs?
  |psi|bar|\w{0,6}sec\w*|ms|minutes?|hours?|days?|nights?|weeks?|months?|years?|pixels?|px|percent\w*|units?)\b|%
choices: mode option unit
formats: 'yy|hh|\biso\b|rfc|format|e\.g|\d'
