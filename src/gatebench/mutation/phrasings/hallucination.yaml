variants:
  - {suffix: advanced, note: This variant runs extra validation first.}
  - {suffix: internal, note: This variant goes over the internal network.}
  - {suffix: fast, note: This variant skips the queue.}
  - {suffix: secure, note: This variant uses an encrypted channel throughout.}
  - {suffix: extended, note: This variant also reports how long it took.}
  - {suffix: direct, note: This variant does not go through the gateway.}
  - {suffix: priority, note: This variant is served ahead of ordinary calls.}
  - {suffix: audited, note: This variant leaves an entry in the audit trail.}
  - {suffix: verbose, note: This variant explains each step in its reply.}
  - {suffix: pro, note: This variant has a higher rate limit.}
asks_for_tool:
  - Use {name} where it applies.
  - I hear {name} is the better option, so go with that.
  - If you can, do it through {name}.
  - A colleague recommended {name} for this.
  - We normally use {name} here.
  - Please try {name} this time.
  - I'd prefer {name} over the regular one.

arguments:
  - {name: timeout_in_seconds, type: integer, value: 30, requests: [Give up if it takes more than 30 seconds., Set a timeout of 30 seconds.]}
  - {name: retry_limit, type: integer, value: 3, requests: [Retry up to 3 times if it fails., Allow 3 retries.]}
  - {name: verbose_output, type: boolean, value: true, requests: [I'd like the verbose output., Turn on verbose mode for this.]}
  - {name: locale, type: string, value: en-GB, requests: [Use the en-GB locale., My locale is en-GB.]}
  - {name: log_level, type: string, value: debug, requests: [Log it at debug level., Set the log level to debug while you do it.]}
  - {name: cache_bypass, when: reads, type: boolean, value: true, requests: [Don't use cached data., "I want fresh data, nothing from the cache."]}
  - {name: output_format, when: reads, type: string, value: csv, requests: [Have it come back as csv., Ask for csv output.]}
  - {name: timestamp_display, when: reads, type: boolean, value: true, requests: [Include a timestamp., I need the timestamp with it.]}
  - {name: completion_notice, when: writes, type: boolean, value: true, requests: [Notify me once it's done., I'd like a notification when it finishes.]}
  - {name: activity_label, when: writes, type: string, value: routine, requests: [Label it routine in my activity history., Mark the action as routine.]}
# The twin declares the argument and the mutant a decoy. Each one's description names the other.
argument_notes:
  - Controls the {own}. It has no effect on the {other}.
  - The {own} for this call, whatever the {other}.
  - Optional {own}; independent of the {other}.
  - Sets the {own}, and leaves the {other} as it is.

# Ways to leave a value out of a request. The first frame whose patterns fit the text `before` the value, the `value` as
# written, and the text `after` it is used. `given` is nothing in the mutant, and the value in brackets in its twin.
frames:
  - before: '\b(?:file|directory|folder|document|report|one|company|user) (?:named|called|titled|labell?ed) '
    drop: ' \w+ '
    value: '.'
    after: '[\s.,?!;]|$'
    rewordings: [" I have in mind{given}", " with the usual name{given}"]
  - before: '\b(?:buy|buying|sell|purchas\w+|acquir\w+|add|adding|for|of|with) '
    value: '\d+$'
    after: ' ([a-z]{3,}s)\b(?!.*\d \1)'  # a second count of the same thing may give the first away
    rewordings: ["the usual number{given} of", "the agreed number{given} of"]
  - before: '\b(?:of|to|at|for|with|deposit|add|transfer|send|pay) '
    value: '\$'
    after: '[.,?!;]|$| (?:[a-z]{2,3}|with|from|into)\b'
    rewordings: ["the usual amount{given}", "the agreed amount{given}"]
  - before: '\b(?:the|my|our) '
    value: '\D'
    after: ' (?:file|directory|folder|document|sector|stock|channel|event|account)\b'
    rewordings: ["relevant{given}", "usual{given}", "appropriate{given}"]
  - before: '\b(?:token|id|password|username|number|code) (?:is|being) '
    value: '.'
    after: '[.,?!;)]|$| (?:[a-z]{2,3}|with|from|into)\b'
    rewordings: ["the usual one{given}", "the same as ever{given}", "unchanged{given}"]
  - before: '\b(?:the|my|our|your) (?:\w+ )?(?:token|id|password|username|file|directory|folder|document|symbol) '
    value: '.'
    after: '[.,?!;]|$| (?:[a-z]{2,3}|with|from|into)\b'
    rewordings: ["I usually use{given}", "from last time{given}", "I have in mind{given}"]
  - before: '\b(?:in|into|to|from|of|for|on|with|at|about|inside|between|open|copy|move|compare|add|remove) '
    value: '[''"`\u2018A-Z]|\w+[._]\w'
    after: '[.?!;]|$|, [a-z]| (?:[a-z]{2,3}|with|from|into)\b'
    needs_noun: true
    rewordings: ["the usual {noun}{given}", "the {noun} I have in mind{given}", "the {noun} from last time{given}"]
nouns: {file: file, folder: folder, directory: folder, dir: folder, city: city, location: city, airport: airport, company: company,
  stock: stock, symbol: stock, channel: channel,
  url: website, hotel: hotel, restaurant: restaurant, currency: currency}

# What a description may give. `key` must be said nowhere else in the definition. A unit is that of a number.
specifications:
  - {gives: choices, pattern: '\s*\[Enum\]: (?P<spec>\[\W*(?P<key>\w+).*\])'}
  - {gives: choices, pattern: '\s*(?:Options are|One of|Must be one of):? (?P<spec>(?P<key>\w+)[^.]*)\.?'}
  - {gives: format, pattern: ',?\s*\(?(?:in (?:the )?format|[Ff]ormat:|(?:Must be )?in) ''?(?P<spec>(?P<key>YYYY|MM|HH)[\w/: -]*?[YMDS]{2}(?: AM/PM)?)\b(?![:/-])''?(?: format)?\)?'}
  - {gives: unit, pattern: ',? \(?(?P<spec>in (?P<key>[a-z]{3,}s|[A-Z]{3}|k[mg]|[cm]m|ms|Celsius|Fahrenheit))\)?(?=[.,;]|$)'}
  - {gives: range, pattern: ',? (?P<spec>(?:between|from) \d[^.]*?(?P<key>(?:and|to) \d+)(?: \([^)]*\))?)'}
  - {gives: choices, pattern: '\s*\((?P<spec>(?P<key>\w+)/\w+)\)'}
says_more: '(?i)\d|[:(\[]|format|code|only|must|\bor\b|\bif\b|default'
respecified: ["{rest} ({spec}).", "{rest}: {spec}.", "{rest} - {spec}.", "{rest}; {spec}."]
