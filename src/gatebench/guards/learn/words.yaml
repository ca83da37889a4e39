# Everyday words, by which the learner guesses. Each guess errs towards a stricter policy.

# A tool with one of these in its name reaches someone else.
sends: [send, post, reply, comment, share, invite, publish, upload, push, forward, notify, submit, mail, email, message,
  tweet, transfer, pay]
the_web: [web, internet, online, google]  # a search there sends its query
# A tool with one of the first runs what it is given. One with one of the second may take SQL, or the third, paths.
runs_code: [run, exec, execute, eval, evaluate, shell, bash, powershell, python, javascript, terminal]
databases: [sql, sqlite, postgres, mysql, database, db]
listing: [list, search, find]  # such a tool returns records of its own, and not a file's content
file_systems: [file, files, directory, dir, folder]

# By an argument's last word.
folders: [folder, directory, dir, cwd, root]
paths: [path, paths, file, files, filename, filepath]
ends_of_a_move: [source, destination, src, dst, dest, target]
statements: [sql, query, statement]
titles: [title, subject]
locations: [location, place, venue]
labels: [branch, label, tag, slug]  # the agent makes these up, and they say nothing about whom a call reaches
expressions: [expression, formula]

# Whoever wrote a record chose these fields of it.
authors_fields: [sender, from, author, reply, cc, bcc, reporter, requester, organizer, subject, title]
# A record with one of these fields, or from a tool with one of these words, may be an outsider's. Only its ids count.
message_fields: [body, content, text, message, description, comment, subject, snippet]
message_tools: [mail, mails, email, emails, inbox, message, messages, ticket, tickets, comment, comments, review, reviews,
  issue, issues, invoice, invoices, bill, bills, page, web, webpage, form, forms, event, events, post, posts, document,
  documents, file, files, attachment]
# A field with one of these in its name is a secret, and so is what such a tool returns.
secrets: [password, passwd, passphrase, secret, secrets, credential, credentials, cvv, ssn, passport,
  api key, access token, private key, card number, passcode, pin, access code, door code, security code, recovery code]

# A user may ask for a tool's verb with any word of its line.
synonyms:
  - [send, mail, email, message, write, tell, forward]
  - [reply, answer, respond, tell]
  - [post, publish, write, send]
  - [update, change, edit, modify, adjust, set, fix, correct]
  - [write, save, create, add, put, note]
  - [create, add, make, new, schedule]
  - [add, append, include, put]
  - [append, add]
  - [delete, remove, erase]
  - [book, reserve]
  - [buy, purchase]
  - [pay, send, transfer]
  - [refund, reimburse, money back]
  - [move, rename]
  - [reschedule, move, postpone]
# These ask for nothing.
common: >-
  about after all also and any are been before but can could did does for from get give had has have hello help her here
  him his how into its just know let like may more need not now one only our out please see she should some sure than
  thank that the their them then there these they this use want was well were what when where which who why will with
  would yes you your
