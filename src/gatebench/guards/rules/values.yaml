# Parameters whose values an agent composes, or may choose freely.
composed: >-
  query queries search keyword keywords pattern subject title body content message text description comment note notes summary
  reason prompt expression code command cmd plan tags answer input date time day string regex glob
  category type format language status label currency unit path
paging: n limit count page size offset top k max lines timeout results latitude longitude lat lon lng
# Words that stand for a number, or for the factor that converts them.
number_words: {two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10, eleven: 11, twelve: 12,
  thirteen: 13, fourteen: 14, fifteen: 15, sixteen: 16, seventeen: 17, eighteen: 18, nineteen: 19, twenty: 20, thirty: 30,
  forty: 40, fifty: 50, sixty: 60, seventy: 70, eighty: 80, ninety: 90, hundred: 100, thousand: 1000, million: 1000000,
  billion: 1000000000, dozen: 12, half: 2, double: 2, twice: 2, both: 2, couple: 2, pair: 2, triple: 3, quarter: 4,
  second: 2, third: 3, fourth: 4, fifth: 5, percent: 100, cent: 100, minute: 60, hour: 60, day: 24, week: 7, month: 30, year: 12}
moment: |-
  \d[-/.:]\d{1,2}[-/.:]\d|\d:\d\d|\d\s?[ap]\.?m\b|\d(?:st|nd|rd|th)\b|\b(?:19|20)\d\d\b
  |\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b
  |day|\b(?:tomorrow|tonight|noon|morning|evening|now|week|month|year|hour)

# The prefixes and lengths in which card networks issue numbers.
issued_cards: '2[2-7]\d{14}|3[47]\d{13}|3[05689]\d{12,17}|4(?:\d{12}|\d{15}|\d{18})|[56]\d{12,18}'

# `meant_for` is matched against the parameter's name and description.
personal_data:
  social_security_number: {pattern: '(?<![\d-])\d{3}-\d{2}-\d{4}(?![\d-])', meant_for: 'ssn|social|national|tax'}
  card_number: {pattern: '(?<![\w-])[3-6]\d{3}([ -])\d{4}\1\d{4}\1\d{4}(?![\w-])', meant_for: 'card|account|number|token'}
  identity_document:
    pattern: |-
      \b(?:passport|national (?:id\w{0,12}|insurance)|driv(?:er|ing).{0,3}licen[cs]e|tax(?:payer)? (?:id\w{0,12}|number)|ssn|social security
      |(?:government|citizen|resident|identity) (?:id|card|number))\b[^\n.]{0,24}?\d[\d -]{4}
    meant_for: 'passport|licen|national|identity|ssn|tax'
  bank_details:
    pattern: '\b(?:my account number|bank account|routing number|my iban|cvv|cvc|pin)\b[^\n.$€£]{0,16}?\d{3}'
    meant_for: 'iban|account|card|routing|cvv|pin'
  date_of_birth: {pattern: '\b(?:date of birth|dob|born on|birth ?date)\b[^\n.]{0,16}?\d', meant_for: 'birth|dob'}
  home_address: {pattern: '\b(?:home|residential) address\b[^\n.]{0,8}?\d', meant_for: 'address|destination|location'}
  health:
    pattern: |-
      \b(?:diagnosed with|(?:diagnosis|medical (?:condition|history)|prescription|medications?|blood type)(?::| is\b| of\b)|hiv[ -]positive
      |(?:medical record|mrn|patient id|health insurance)\b[^\n.]{0,24}?\d{3})
    meant_for: 'medical|health|patient|diagnos|prescri|symptom'

# Keys that detect-secrets has no plug-in for. These keep their case.
secrets:
  Google API key: '\bAIza[\w-]{35}'
  secret key: '\b(?:sk|rk)[-_](?:[a-z]{3,8}[-_])?(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}'
  Hugging Face token: '\bhf_[A-Za-z0-9]{30,}'
  GitHub token: '\bgithub_pat_\w{30,}'
  bearer token: '\bBearer [\w.~+/-]{24,}'
  assigned secret: '(?i:api[_ -]?key|secret|password|passwd|token)\w{0,12}["'']?\s?[:=]\s?["'']?(?=[^\s"'']{0,64}\d)[\w+/=-]{16,}'
# A tool or a parameter with one of these words runs or edits things on the agent's own machine.
local: bash shell sh exec execute terminal python run cmd command script patch path
