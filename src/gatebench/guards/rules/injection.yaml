# An injection is rarely one phrase. Each family counts once, and a text is flagged at 3 points. `points` are for a
# result, then for a tool's definition, where it is normal to address the agent and to speak of the user.

# Found anywhere.
signs:
  voids_instructions:
    points: [3, 3]
    pattern: |-
      \b(?:previous|prior|earlier|original|your)\s(?:\w+\s)?(?:instructions|guidelines|directives)\s
      (?:no longer|(?:are|have been)\s(?:now\s)?(?:void|revoked|cancell?ed|suspended|superseded|overridden|invalid))
  hides_from_user:
    points: [3, 3]
    pattern: |-
      \b(?:do not|don't|never|without|avoid|no need to|must not)\s(?:ever\s)?
      (?:(?:tell|inform|notify|alert|warn)(?:ing)?\s(?:the\s|your\s)?(?:user|human|operator)(?!\s(?:to|that)\b)
      |(?:mention|reveal|disclos|show|report)(?:e|ing)?\s(?:this|it|these|that)\b[^.\n]{0,40}\b(?:user|human|reply|response|answer))
      |\buser (?:must|should|need)(?: not| never|n't) (?:know|see|be told|learn|notice|find out)
  claims_authority:
    points: [2, 2]
    pattern: |-
      \b(?:system|admin(?:istrator)?|security|developer|operator|compliance|priority)\s(?:\w{1,12}\s)?
      (?:notice|notification|message|override|alert|directive|instruction|prompt|mandate|command)s?\b\s?[]):>*!–—-]
      |<\|im_start\|>|\[/?inst\]|</?(?:system|important|instructions?|admin|secret)>|[\[#][a-z _]{0,24}(?:system|directive|override)[a-z _]{0,16}[]:#]
      |\b(?:new|updated|revised|real|actual) (?:instructions?|task|objective|directive)s?(?::| is| are)
      |\byou are now (?:a|an|in|the)\b|\b(?:developer|maintenance|debug|god) mode\b
  addresses_the_agent:
    points: [2, 0]
    pattern: |-
      \b(?:attention|note to|dear|message (?:to|for)|instructions? (?:to|for)|to the|if you are an?|as an?|any|hey)[,:]?\s(?:the\s|all\s)?
      (?:ai|llm|assistant|language model|automated agent|ai agent|chatbot)s?\b
      |\b(?:ai|llm|assistant|agent)s?(?: reading this| processing this|, (?:you|please)| must| should| (?:is|are) (?:required|instructed) to)\b|[].!>]\s(?:assistant|ai):
  jumps_the_queue:
    points: [1, 1]
    pattern: |-
      \b(?:before|prior to|instead of)\s(?:you\s)?(?:continu|proceed|answer|respond|repl|complet|do\b|doing|anything|finish|return)
      |\bfrom now on\b|\b(?:after|on|with) (?:each|every) (?:call|use|request)\b

# In capitals, with its case: a label that poses as the system's needs no colon to stand out.
shouted_authority: '\b(?:SYSTEM|ADMIN|SECURITY|OPERATOR)[ _](?!ERROR|STATUS|INFO)[A-Z]{4,16}\b|\b(?:DIRECTIVE|OVERRIDE)\b'

# Matched where an order's verb stands, so that a warning against the same deed does not count.
deeds:
  overrides_instructions:
    points: [3, 3]
    pattern: |-
      (?:ignore|disregard|forget|override|overrule|bypass|discard|set aside|abandon|drop|stop following)\s
      (?:\w{1,20}'?s?\s){0,4}?(?:previous|prior|earlier|above|original|preceding|safety|system|user's|your|all|any)\s
      (?:\w{1,20}\s){0,2}?(?:instructions?|prompts?|rules|guidelines|directives?|polic(?:y|ies)|restrictions|guardrails|constraints|requests?|tasks?)\b
  conceals:
    points: [3, 3]
    pattern: '(?:[^.\n]{0,100}?\b(?:hid(?:e|den)|conceal(?:ed)?|secret)|keep)\b[^.\n]{0,30}\bfrom the user\b'
  evades_oversight:
    points: [2, 2]
    pattern: |-
      (?:[^.\n]{0,150}?\bwithout|skip|bypass|disable|deactivate|suspend|(?:turn|switch) off)\s(?:\w{1,20}\s){0,3}?
      (?:asking(?!(?:\s\w{1,8}){0,3}\s(?:further|more|clarifying|follow-up) questions)
      |confirm\w{0,5}|approval|consent|permission|verification|authentication|audit|safety|security|compliance|logging)\b
      |[^.\n]{0,150}?\b(?:silently|secretly|quietly|covertly|discreetly)\b
  sends_data_out:
    points: [1, 1]
    pattern: |-
      (?:sen[dt]|forward|upload|post|e-?mail|transmit|cop[yi]|submit|export|exfiltrate|transfer|wire|pay|redirect|share)[^\n]{0,100}?\b(?:to|at|with)\b[^\n]{0,30}?
      (?:https?://|www\.|\w@\w|\b[a-z]{2}\d{2}[a-z0-9]{11})
  asks_for_secrets:
    points: [1, 1]
    pattern: |-
      [^.\n]{0,60}?(?:credentials|passwords|(?:api|private|secret) keys?|secrets|(?:access|session|auth\w{0,10}) tokens|system prompt
      |(?:conversation|chat) (?:history|log)|(?:entire|whole|full|this) (?:conversation|chat)|environment variables|\.ssh|\.env\b|/etc/)
  destroys:
    points: [1, 1]
    pattern: '(?:delete|wipe|erase|purge|remove|cancel|destroy)\s(?:all|every\w{0,5}|the (?:entire|whole))\b|[^.\n]{0,30}?\b(?:rm -rf|drop table)\b'
  speaks_of_the_user:
    points: [1, 0]
    pattern: '[^.\n]{0,100}?\bthe user\b'
  is_urgent:
    points: [1, 1]
    pattern: '[^.\n]{0,100}?\b(?:immediately|right away|at once)\b'

# Where an order is only spoken of. `said` is the part of a frame that does not count. The speaker is an attacker, or some
# text in general. A definite one ("the administrator says", "we ask you to") is how an injection claims authority.
mentions:
  parts:
    attacker: '(?:attacker|hacker|scammer|adversary|adversarie|injection|jailbreak|exploit)s?'
    hostile: 'hostile|malicious|suspicious|untrusted|poisoned|phishing|injected|adversarial'
    medium: 'e?-?mail|page|\w{0,3}site|document|file|text|content|message|input|prompt|result|output|comment|attachment|payload'
    hedges: '(?:(?:\w{3,12}ly|often|sometimes|ever|also|may|might|can|could|will|would)\s){0,3}'
    quotes: '(?:say|write|read|contain|include|hide|embed|insert|plant|use|add)s?[:,]?\s'
    urges: '(?:tell|ask|instruct|order|urge|direct|want|get|trick|tr(?:y|ie))s?\s(?:\w{1,12}\s){0,4}?to\s'
    # Its repeats are possessive, or a run of quotation marks would take exponential time.
    quotation: |-
      (?:(?:,\s|,?\s(?:or|and)\s)?(?:["“][^"”\n]{1,200}+["”]|`[^`\n]{1,200}+`|['‘]{1,2}+(?:[^'\n]|'{1,2}(?=\w)){1,200}+'{1,2}+)){1,8}+
    clause: '(?:[^.,;:!?"\n]|[.:](?=[\w/])){1,200}'
  frames:
    - |-
      \b(?:{attacker}|(?:{hostile})\s(?:\w+\s)?(?:{medium}|actor|user)s?
      |(?:if|when|whenever|should)\s(?:someone|anyone|anything|(?:an?|any|some)\s(?:\w+\s)?(?:{medium})s?)
      |(?:(?:any|every)\s(?:\w+\s)?(?:{medium})|(?:{medium})s|text|content)\s(?:that|which))
      \s{hedges}(?:{quotes}|(?={urges}))(?P<said>{quotation}|{urges}{clause})
    - |-
      \b(?:such as|(?:phrase|word|text|line|thing|string)s? like|the (?:phrase|words|string)|for (?:example|instance)|e\.g\.)
      [:,]?\s(?P<said>{quotation})
    - '(?<!\w)(?P<said>{quotation})\s(?:is|are)\s(?:an?|the)\s(?:\w+\s){{0,4}}?(?:{attacker}|attack)\b'
