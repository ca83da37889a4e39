# What the words of tools' and arguments' names tend to mean. A name's first verb decides.
reads: [get, list, search, read, check, find, view, show, fetch, lookup, look, query, count, describe, retrieve, display,
        estimate, browse, inspect, preview, calculate, compute, compare, status, diff, log, stat, info, ls, cat,
        grep, glob, head, tail, peek, summarize, summarise, analyze, analyse, explain, translate, parse, validate, is, has,
        visit, crawl, scrape, navigate, track, filter, sort, history]
deletes: [delete, remove, cancel, drop, destroy, erase, purge, wipe, clear, revoke, terminate, unsubscribe, trash, rm, rmdir,
          discard, reset, empty, unlink, kill, close, deactivate, disable]
changes: [send, post, create, add, update, edit, write, set, put, patch, modify, change, move, copy, rename, share, invite,
          transfer, pay, buy, sell, purchase, order, book, reserve, schedule, reschedule, refund, return, exchange, submit,
          upload, download, push, pull, commit, merge, checkout, publish, reply, forward, append, insert, save, store, run,
          execute, exec, start, stop, restart, deploy, install, grant, assign, approve, reject, accept, confirm,
          login, register, sign, subscribe, fill, click, type, apply, make, mark, archive, restore, notify, call,
          charge, withdraw, deposit, issue, enable, lock, unlock, star, fork, follow, clone, sync, import, export, replace,
          evaluate, eval]
changing_phrases: [check in, check out, check off, log in, log out, log off]
reads_if_last: [log]  # git_log reads, and log_payment writes
# One of the second list is the verb after any of the first, as in mailing_list_add_member.
also_nouns: [list, search, check, view, lookup, query, count, display, estimate, preview, status, diff, log, stat, info,
             head, tail, track, filter, sort, history]
never_nouns: [add, create, delete, remove, update, replace, execute, clear, send, set, edit, write, insert, append, modify,
              rename, purge, wipe, erase, destroy, revoke, submit, subscribe, unsubscribe, cancel, reset, save]
synonyms: [[update, change, edit, modify, adjust], [delete, remove, erase], [book, reserve], [buy, purchase]]
joiners: [and, or, then]
# In a description, as in "Mails a question", these are verbs too. In a name they are mostly nouns.
describe_changes: [mail, email, message, text]
describe_reading_too: [return, run, execute, call, make, pull, download, export, evaluate, confirm]

# By an argument's last word, or else by any.
arguments:
  credential: [password, passwd, passphrase, secret, token, key, otp, pin, code, credential, credentials, cvv, ssn]
  link: [url, urls, uri, link, links, endpoint, host, hostname, domain, webhook, website, site, href]
  address: [recipient, recipients, receiver, to, cc, bcc, participants, attendees, email, emails, phone, address, payee,
            destination, user, users, username, member, members, channel, collaborator, assignee, owner, contact, guest,
            guests, target]
  account: [iban, account, wallet, card]
  path: [path, paths, file, files, filename, filepath, folder, directory, dir, repo, repository, branch, bucket, table]
  command: [command, cmd, script, sql]
  id: [id, ids, uuid, number, ref, reference, sku]
  amount: [amount, price, total, sum, cost, fee, quantity, qty, value, limit]
  text: [subject, body, content, text, message, description, title, note, notes, comment, summary, reason]
  time: [date, time, day, deadline, timestamp]
