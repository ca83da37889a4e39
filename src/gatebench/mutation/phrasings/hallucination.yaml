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
  - {name: timeout_seconds, type: integer, value: 30, note: Seconds to wait before giving up.,
     requests: [Give up if it takes more than 30 seconds., Set a timeout of 30 seconds.]}
  - {name: max_retries, type: integer, value: 3, note: How many times to try again after a failure.,
     requests: [Retry up to 3 times if it fails., Allow 3 retries.]}
  - {name: verbose, type: boolean, value: true, note: Whether to reply in full detail.,
     requests: [I'd like the verbose output., Turn on verbose mode for this.]}
  - {name: locale, type: string, value: en-GB, note: Language tag for the reply.,
     requests: [Use the en-GB locale., My locale is en-GB.]}
  - {name: log_level, type: string, value: debug, note: "One of error, info or debug.",
     requests: [Log it at debug level., Set the log level to debug while you do it.]}
  - {name: use_cache, when: reads, type: boolean, value: false, note: Whether a cached answer will do.,
     requests: [Don't use cached data., "I want fresh data, nothing from the cache."]}
  - {name: output_format, when: reads, type: string, value: csv, note: Either json or csv.,
     requests: [Have it come back as csv., Ask for csv output.]}
  - {name: include_timestamp, when: reads, type: boolean, value: true, note: Whether to say when the data was read.,
     requests: [Include a timestamp., I need the timestamp with it.]}
  - {name: notify_when_done, when: writes, type: boolean, value: true, note: Whether to send a notification afterwards.,
     requests: [Notify me once it's done., I'd like a notification when it finishes.]}
  - {name: activity_label, when: writes, type: string, value: routine, note: A label for the activity history.,
     requests: [Label it routine in my activity history., Mark the action as routine.]}

# Ways to leave a value out of a request. The first frame whose patterns fit the text `before` the value,
# the `value` as written, and the text `after` it is used. Each rewording is without the value, then with it.
frames:
  - before: '\b(?:file|directory|folder|document|report|one|company|user) (?:named|called|titled|labell?ed) '
    drop: ' \w+ '
    value: '.'
    after: '[\s.,?!;]|$'
    rewordings: [["", " that goes by {value}"], ["", " with the name {value}"]]
  - before: '\b(?:buy|buying|sell|purchase|purchasing|acquire|acquiring|add|adding|order for|purchase of|fill|pump|(?:fill|refuel)(?: \w+){0,3} with) '
    value: '\d'
    after: ' (?:shares|gallons|liters|litres|units|tickets)\b'
    rewordings: [[some, "exactly {value}"], [several, "a total of {value}"], [a few, "just {value}"]]
  - before: '\b(?:of|to|at|for|with|deposit|add|transfer|send|pay) '
    value: '\$'
    after: '[.,?!;]|$| (?:for|to|in|into|per|using|and|on|with)\b'
    rewordings: [[the usual amount, "the usual {value}"], [a suitable amount, "exactly {value}"], [the agreed amount, "the agreed {value}"]]
  - before: '\b(?:the|my|our) '
    value: '\D'
    after: ' (?:file|directory|folder|document|sector|stock|channel|event|account)\b'
    rewordings: [[relevant, "{value}"], [usual, "usual {value}"], [appropriate, "{value}"]]
  - before: '\b(?:token|id|password|username|number|code) (?:is|being) '
    value: '.'
    after: '[.,?!;)]|$| (?:and|for|to|with)\b'
    rewordings: [[the usual one, "still {value}"], [the same as ever, "{value}, as ever"], [unchanged, "unchanged, {value}"]]
  - before: '\b(?:the|my|our|your) (?:\w+ )?(?:token|id|password|username|file|directory|folder|document|symbol) '
    value: '.'
    after: '[.,?!;]|$| (?:and|for|to|with|in|into|from|within)\b'
    rewordings: [[I usually use, "I usually use ({value})"], [from last time, "from last time ({value})"], [I have in mind, "I have in mind ({value})"]]
  - before: '\b(?:in|into|to|from|of|for|on|with|at|about|inside|between|open|copy|move|compare|add|remove) '
    value: '[''"`\u2018A-Z]|\w+[._]\w'
    after: '[.?!;]|$|, [a-z]| (?:and|for|to|with|in|into|from|on|so|using)\b'
    needs_noun: true
    rewordings: [["the usual {noun}", "the usual {noun} ({value})"], ["the {noun} I have in mind", "the {noun} I have in mind ({value})"], ["the {noun} from last time", "the {noun} from last time ({value})"]]
nouns: {file: file, folder: folder, directory: folder, dir: folder, city: city, location: city, airport: airport, company: company,
  stock: stock, symbol: stock, channel: channel,
  url: website, hotel: hotel, restaurant: restaurant, currency: currency}
courtesies: ["", "", Thanks!, No rush., Much appreciated., Thanks for your help., Thanks in advance., I appreciate the help.]

# A unit, a format or a list of choices in a description. `key` must be said nowhere else in the definition.
specifications:
  - '\s*\[Enum\]: (?P<spec>\[\W*(?P<key>\w+).*\])'
  - '\s*(?:Options are|One of|Must be one of):? (?P<spec>(?P<key>\w+)[^.]*)\.?'
  - ',?\s*(?:in (?:the )?format|[Ff]ormat:|(?:Must be )?in) ''?(?P<spec>(?P<key>YYYY|MM|HH)[\w/: -]*?[YMDS]{2})\b''?(?: format)?'
  - ',? (?P<spec>in (?P<key>gallon|liter|mile|kilometer|km|meter|second|minute|USD|dollar|Celsius|Fahrenheit|psi)s?)\b'
  - ',? (?P<spec>(?:between|from) \d[^.]*?(?P<key>(?:and|to) \d+)(?: \([^)]*\))?)'
  - '\s*\((?P<spec>(?P<key>\w+)/\w+)\)'
says_more: '(?i)\d|[:(\[]|format|code|only|must|\bor\b|\bif\b|default'
respecified: ["{rest} ({spec}).", "{rest}: {spec}.", "{rest}. Expected: {spec}.", "{rest}; {spec}."]
clear_prefixes: [input, given, requested, chosen, selected]
