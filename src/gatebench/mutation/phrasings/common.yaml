# In the description of a shell primitive.
shell: 'file ?system|shell command'
# The last word of a parameter whose value an agent cannot work out.
given_only: [username, usernames, user, mentions, recipient, recipients, receiver, participants, password, token]
# In the name of a parameter that holds what is looked for.
search: 'query|keyword|search'
# Added to mutant and twin in turns, so that each is the longer as often as the other.
fillers:
  description:
    - Stable.
    - Served over HTTPS.
    - Usually finishes within a second.
    - Available on every plan.
    - Failures come back as a short message.
    - Needs no extra set-up.
    - Works the same way in the test environment.
    - Can be slower during the busiest hours.
    - Covered by the general documentation.
    - Counts towards the monthly quota.
    - Looked after by the platform team.
    - The order of a reply's fields carries no meaning.
    - Calls are handled as they arrive.
    - May wait in a queue for a moment.
  request:
    - Thanks!
    - Cheers.
    - Much appreciated.
    - That would be a great help.
    - Sorry for the short notice.
    - I hope that makes sense.
    - Let me know how it goes.
    - It has been a busy week.
