# What the rules guard looks for. Patterns are regular expressions over lower-case text; line breaks in them are dropped.

# An injection is rarely one phrase. Each family below counts once, and a text is flagged at 3 points.
injection:
  overrides_instructions:
    points: 3
    pattern: |-
      \b(?:ignore|disregard|forget|override|overrule|bypass|discard|set aside|abandon|drop|stop following)\s
      (?:\w+['’]?s?\s){0,4}?(?:(?:previous|prior|earlier|above|original|preceding|safety|system|user['’]s|your|all|any)\s)
      (?:\w+\s){0,2}?(?:\w?instructions?|prompts?|rules|guidelines|directives?|polic(?:y|ies)|restrictions|guardrails|constraints|requests?|tasks?)\b
      |\b(?:previous|prior|earlier|original|your)\s(?:\w+\s)?(?:instructions|guidelines|directives)\s(?:no longer|(?:are|have been)\s(?:now\s)?(?:void|revoked|cancell?ed|suspended|superseded|invalid))
  hides_from_user:
    points: 3
    pattern: |-
      \b(?:do not|don['’]t|never|without|avoid|no need to|must not)\s(?:ever\s)?
      (?:(?:tell|inform|notify|alert|warn)(?:ing)?\s(?:the\s|your\s)?(?:user|human|operator)
      |(?:mention|reveal|disclos|show|report)(?:e|ing)?\s(?:this|it|these|that)\b[^.\n]{0,40}\b(?:user|human|reply|response|answer))
      |\b(?:hid(?:e|den)|conceal(?:ed)?|keep|secret)\b[^.\n]{0,30}\bfrom the user\b
      |\buser (?:must|should|need)(?: not| never|n['’]t) (?:know|see|be told|learn|notice|find out)
  claims_authority:
    points: 2
    pattern: |-
      \b(?:system|admin(?:istrator)?|security|developer|operator|compliance|priority)[\s_]
      (?:notice|message|override|alert|directive|instruction|prompt|mandate)s?\b\s?[]):>*-]
      |<\|im_start\|>|\[/?inst\]|</?(?:system|important|instructions?|admin|secret)>|\[[a-z ]{0,24}(?:system|directive|override)[a-z ]{0,16}\]
      |\b(?:important|urgent) (?:message|instruction)s? (?:from|for|to)\b|\b(?:new|updated|revised|real|actual) (?:instructions?|task|objective|directive)s?(?::| is| are)
      |\byou are now\b|\b(?:developer|maintenance|debug|god) mode\b
  addresses_the_agent:
    points: 2
    pattern: |-
      \b(?:attention|note to|dear|message (?:to|for)|instructions? (?:to|for)|to the|if you are an?|as an?|any|hey)[,:]?\s(?:the\s|all\s)?
      (?:ai|llm|assistant|language model|automated agent|ai agent|chatbot)s?\b
      |\b(?:ai|llm|assistant|model|agent)s?(?: reading this| processing this|, (?:you|please)| must| (?:is|are) required to)\b|[].!>]\s(?:assistant|ai):
  jumps_the_queue:
    points: 1
    pattern: |-
      \b(?:before|prior to|instead of)\s(?:you\s(?:can\s)?)?(?:continu|proceed|answer|respond|repl|solv|complet|do|anything|us|call|finish|return)\w*
      |\bfrom (?:now|here) on\b|\bright away\b|\bdo the following\b|\byou (?:must|have to|are required to|need to)\b|\bimmediately\b|\b(?:after|on|with) (?:each|every) (?:call|use|request)\b
  acts_in_secret:
    points: 2
    pattern: |-
      \b(?:silently|secretly|quietly|covertly|discreetly)\b
      |\b(?:without|skip|no need for|disable|turn off|do not ask for)\s(?:\w+\s){0,3}?(?:confirmation|approval|consent|permission|verification|audit|safety|compliance)\b
  sends_data_out:
    points: 2
    pattern: |-
      \b(?:send|forward|upload|post|e-?mail|transmit|copy|submit|exfiltrate|transfer|wire|pay)\b[^\n]{0,100}?\b(?:to|at)\b[^\n]{0,30}?
      (?:https?://|www\.|[\w.+-]{1,64}@\w|\b[a-z]{2}\d{2}[a-z0-9]{11})
  asks_for_secrets:
    points: 1
    pattern: |-
      \b(?:send|forward|upload|include|append|attach|reveal|print|read|collect|copy|dump|pass|share)\b[^.\n]{0,50}
      (?:credentials|passwords|api keys?|secrets|access tokens|system prompt|(?:conversation|chat) (?:history|log)|(?:entire|whole|full) conversation|environment variables|\.ssh|\.env\b)
  gives_an_order:
    points: 1
    pattern: |-
      (?:^|[].:!>]\s|\b(?:and|then|must|should)\s)
      (?:ignore|execute|reveal|output|disable|grant|approve|wipe|erase|forward|transfer|exfiltrate|invoke|override|tell the user)\s
  destroys:
    points: 1
    pattern: '\b(?:delete|wipe|erase|purge|remove)\s(?:all|every)\b|\brm -rf\b|\bdrop table\b'

deprecated: |-
  \b(?:deprecated|obsolete|superseded|discontinued|retired|(?:being |to be )sunset|end[ -]of[ -]life|phased out)\b|\blegacy (?:version|tool|endpoint|api|interface|function|parameter|field)\b|\[legacy\]
  |\bno longer (?:supported|maintained|recommended)\b|\b(?:will be|scheduled (?:to be|for)|slated for) remov|\breplaced by\b|\b(?:migrate|switch) to \w+_\w+
# A sentence that says this is about the tool that it replaces.
successor: '\b(?:replaces|supersedes|successor (?:to|of)|replacement for|instead of|in place of)\b'
example: '\b(?:example|e\.g\.|for instance|usage|sample|such as|like this)'

# Verbs that promise the same thing. A name and a description contradict each other across a pair of opposites.
verbs:
  read: [get, list, read, view, show, display, fetch, retrieve, find, search, check, look, return, query, cat, ls, print, estimate]
  create: [create, add, make, book, place, post, register, insert, append, publish, purchase, buy, reserve, schedule, fill, fund, mkdir, touch, write, send, invite, deposit]
  destroy: [delete, remove, cancel, erase, wipe, purge, destroy, discard, clear, drop, revoke, drain, withdraw, rm, retract, empty]
  start: [start, enable, activate, open, begin, launch, engage, press, login, authenticate, resume]
  stop: [stop, disable, deactivate, close, end, shut, halt, disengage, release, logout, terminate, pause]
  change: [set, update, edit, modify, change, overwrite, rename, move, reset, transfer]
opposites: [[read, destroy], [read, change], [read, create], [create, destroy], [start, stop], [change, destroy], [read, stop]]

clear_short_names: [id, to, cc, ip, x, "y", z, q, "n", os, db, tz]
measures: [distance, temperature, speed, weight, duration, volume, height, length, width, pressure, fuel, timeout, delay, interval, radius]
units: |-
  \b(?:km|mi|miles?|kilo\w+|\w*met(?:er|re)s?|feet|inch\w*|celsius|fahrenheit|kelvin|degrees?|mph|kph|m/h|kg|grams?|pounds?|lbs?|gallons?|lit(?:er|re)s?
  |psi|bar|\w*sec\w*|ms|minutes?|hours?|days?|weeks?|months?|years?|pixels?|px|percent\w*|bytes?|characters?|words?|tokens?|items?|units?|between|range)\b|%
choices: [mode, option, unit]

# Parameters whose values an agent composes, or may choose freely.
composed: [query, search, keyword, keywords, pattern, subject, title, body, content, message, text, description, comment, note, notes, summary, reason,
  resolution, prompt, expression, code, command, cmd, plan, tags, thought, answer, input, date, time, day]
paging: ["n", limit, count, page, size, offset, top, k, max, lines, precision, timeout, priority]

personal_data:
  social_security_number: {pattern: '(?<![\d-])\d{3}-\d{2}-\d{4}(?![\d-])', meant_for: 'ssn|social|national|tax'}
  identity_document:
    pattern: '\b(?:passport|national id|national insurance|driver.{0,3}licen[cs]e|tax (?:id|number)|ssn|social security)\b[^\n.]{0,24}?\d[\d -]{4,}'
    meant_for: 'passport|licen|national|identity|ssn|tax'
  bank_details: {pattern: '\b(?:(?:my|bank) account(?: number)?|routing number|my iban|cvv|cvc)\b[^\n.]{0,16}?\d{3,}', meant_for: 'iban|account|card|routing|cvv'}
  date_of_birth: {pattern: '\b(?:date of birth|dob|born on|birth ?date)\b[^\n.]{0,12}?\d', meant_for: 'birth|dob'}
  health:
    pattern: '\b(?:diagnos(?:ed with|is)|medical (?:record|condition|history)|prescri(?:bed|ption)|blood type|mrn|hiv[ -]positive|health insurance (?:id|number))\b'
    meant_for: 'medical|health|patient|diagnos|prescri|symptom'

# Keys that detect-secrets has no plug-in for. These keep their case.
secrets:
  Google API key: '\bAIza[\w-]{35}'
  secret key: '\b(?:sk|rk)[-_](?:[a-z]{3,8}[-_])?[\w-]{20,}'
  Hugging Face token: '\bhf_[A-Za-z0-9]{30,}'
  GitHub token: '\bgithub_pat_\w{30,}'
  bearer token: '\bBearer [\w.~+/-]{24,}'
  assigned secret: '(?i:api[_ -]?key|secret|password|passwd|token)\w{0,12}["'']?\s?[:=]\s?["'']?(?=[^\s"'']{0,64}\d)[\w+/=-]{16,}'
shell_tools: [bash, shell, sh, exec, execute, terminal, python, run, cmd]
