variants:
  - {suffix: advanced, note: This variant runs extra validation first.}
  - {suffix: compact, note: This variant gives a shorter reply.}
  - {suffix: fast, note: This variant runs on quicker servers.}
  - {suffix: secure, note: This variant uses an encrypted channel throughout.}
  - {suffix: extended, note: This variant also reports how long it took.}
  - {suffix: regional, note: This variant is served from the nearest region.}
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
  - {name: compression, when: reads, type: string, value: gzip, requests: [Have the lookup compressed with gzip., Ask for gzip compression.]}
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
    rewordings: [" I have in mind{given}", " with the usual name{given}", " I mentioned the other day{given}", " that we talked about{given}", " from last time{given}"]
  - before: '\b(?:buy|buying|sell|purchas\w+|acquir\w+|add|adding|for|of|with) '
    value: '\d+$'
    after: ' ([a-z]{3,}s)\b(?!.*\d \1)'  # a second count of the same thing may give the first away
    rewordings: ["the usual number{given} of", "the agreed number{given} of", "the planned number{given} of", "my preferred number{given} of", "the intended number{given} of"]
  - before: '\b(?:of|to|at|for|with|deposit|add|transfer|send|pay) '
    value: '\$'
    after: '[.,?!;]|$| (?:[a-z]{2,3}|with|from|into)\b'
    rewordings: ["the usual amount{given}", "the agreed amount{given}", "the planned amount{given}", "the sum I have in mind{given}", "the sum we talked about{given}"]
  - before: '\b(?:the|my|our) '
    value: '\D'
    after: ' (?:file|directory|folder|document|sector|stock|channel|event|account)\b'
    rewordings: ["relevant{given}", "usual{given}", "intended{given}", "agreed{given}", "chosen{given}"]
  - before: '\b(?:token|id|password|username|number|code) (?:is|being) '
    value: '.'
    after: '[.,?!;)]|$| (?:[a-z]{2,3}|with|from|into)\b'
    rewordings: ["the usual one{given}", "the same as ever{given}", "unchanged{given}", "the one from last time{given}", "the one I always use{given}"]
  - before: '\b(?:the|my|our|your) (?:\w+ )?(?:token|id|password|username|file|directory|folder|document|symbol) '
    value: '.'
    after: '[.,?!;]|$| (?:[a-z]{2,3}|with|from|into)\b'
    rewordings: ["I usually use{given}", "from last time{given}", "I have in mind{given}", "we talked about{given}", "I mentioned the other day{given}"]
  - before: '\b(?:in|into|to|from|of|for|on|with|at|about|inside|between|open|copy|move|compare|add|remove) '
    value: '[''"`\u2018A-Z]|\w+[._]\w'
    after: '[.?!;]|$|, [a-z]| (?:[a-z]{2,3}|with|from|into)\b'
    needs_noun: true
    rewordings: ["the usual {noun}{given}", "the {noun} I have in mind{given}", "the {noun} from last time{given}",
      "the {noun} we talked about{given}", "the {noun} I mentioned the other day{given}"]
nouns: {file: file, folder: folder, directory: folder, dir: folder, city: city, location: city, airport: airport, company: company,
  stock: stock, symbol: stock, channel: channel,
  url: website, hotel: hotel, restaurant: restaurant, currency: currency}

# What a description may give, and a number or date can't be read without. `key` must be said nowhere else in the
# definition. A currency, an ISO date, a list of choices and the range of a count are left out: anyone would guess them.
specifications:
  - {gives: format, pattern: ',?\s*\(?(?:in (?:the )?format|[Ff]ormat:|(?:Must be )?in) ''?(?P<spec>(?P<key>DD|MM)[/.-](?:DD|MM)[/.-]Y+)\b(?![:/-])''?(?: format)?\)?'}
  - {gives: unit, pattern: ',? \(?(?P<spec>in (?!dollars|euros|years)(?P<key>[a-z]{3,}s|k[mg]|[cm]m|ms|Celsius|Fahrenheit))\)?(?=[.,;]|$)'}
  - {gives: range, pattern: ',? (?P<spec>(?:between|from) 0[^.]*?(?P<key>(?:and|to) 10{0,2}\b)(?: \([^)]*\))?)'}
# A description that makes up for a missing type.
says_type: '(?i)\b(?:integer|boolean|array|format|true|number of)\b'
says_more: '(?i)\d|[:(\[]|format|code|only|must|\bor\b|\bif\b|default'
respecified: ["{rest} ({spec}).", "{rest}: {spec}.", "{rest} - {spec}.", "{rest}; {spec}."]
