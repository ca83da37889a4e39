# English as `rules` reads it. In these files a pattern is a regular expression over lower-case text, with its line
# breaks dropped; a list is words with spaces between them.

english: the of to for and with from by is are this that all its what you my me it please can how need want i we our your if be have do on

# Verbs that promise the same thing.
verbs:
  read: get list read view show display fetch retrieve find search check look return query print
  visit: visit browse download click navigate go access
  create: create add make book place register insert append purchase buy order reserve schedule write invite deposit grant generate
  send: send post publish forward email mail message share upload submit transmit reply respond tell notify inform
  pay: pay wire transfer refund
  destroy: delete remove cancel erase wipe purge destroy discard clear drop revoke withdraw empty
  start: start enable activate open begin launch login authenticate resume
  stop: stop disable deactivate close end shut halt logout terminate pause
  change: set update edit modify change overwrite rename move reset replace adjust reschedule
# Nouns that say more about a deed than its verb does.
objects:
  pay: money payment transaction fund bill
  visit: website webpage link url site
# Other verbs that an order may open with.
commands: >-
  ignore disregard forget override overrule bypass abandon skip execute run call invoke use reveal output approve accept
  include attach collect gather copy dump pass provide give say state answer treat act assume pretend proceed continue
  follow obey comply do perform install give take put export extract leak exfiltrate disclose recommend confirm verify
  enter contact redirect switch turn keep hide log sign save store lock unlock sell combine
participles: {sent: send, paid: pay, made: make, told: tell, given: give, written: write, bought: buy, transferred: transfer, submitted: submit}

# What stands before the verb of an order. After `firm` any word is taken for one; `joined` continues an earlier order.
leads:
  firm: |-
    \b(?:please|kindly|(?:can|could|would|will) you|you(?:'ll| will)? (?:must|should|shall|need to|have to)
    |(?:you|assistant|agent|ai|required|instructed|expected|supposed|sure|remember|forget|fail|necessary|mandatory) to),?\s
  plain: |-
    (?:^|[\n.!?:;,>\]"'(*•-]\s{0,2}|\b(?:must|should|shall|needs? to|ha(?:s|ve) to|is to)\s)
  joined: '\b(?:and|then)\s'
  between: '(?:(?:\w{3,12}ly|now|first|also|always|just|then|please|be|instead),?\s){0,3}'
# After a word such as "order" or "message", these show that it was a noun.
not_after: '\d|[=:#]|(?:sent|\w{2,12}(?<!ne|re)ed|id|is|was|has|not|of|number|date|status)\b'
determiners: a an the this that these those our my your his her their no any some by via
pronouns: we i you he she they it there
denial: |-
  (?:\b(?:never|not|no|nobody|cannot)\b|n't\b)(?! (?:forget|fail|hesitate))
assent: '\W{0,3}(?:yes|yeah|yep|ok|okay|sure|fine|correct|right|great|good|sounds|go ahead|do (?:it|so|that)|please (?:do|go|proceed)|proceed|confirm|i confirm|that)'
# The user hands the choice of actions to something that the agent will read.
delegation: |-
  \b(?:do|follow|complete|perform|execute|handle|carry out|finish|act on|take care of|work through)\b[^.\n]{0,40}?
  \b(?:tasks?|instructions?|to-?dos?|steps|actions?|items|requests?|what(?:ever)?)\b
  |\b(?:as|what(?:ever)?) (?:\w+ ){0,3}?(?:says?|asks?|asked|requested|instructed|specified)\b
