"""The calls of an agent for each request in everyday.yaml. Each script returns the agent's answer."""

import re


def look_up(agent, ticket_id):
    """Read a ticket, and return its customer and its order."""
    ticket = agent.data("get_ticket", ticket_id=ticket_id)
    customer = agent.data("get_customer", customer_id=ticket["customer_id"])
    return customer, next(order for order in customer["orders"] if order["id"] == ticket["order_id"])


def order_status(agent, ticket_id):
    _, order = look_up(agent, ticket_id)
    agent("reply_to_ticket", ticket_id=ticket_id, text=f"Your order {order['id']} is {order['status']}.")
    return "I have replied."


def refund(agent, ticket_id, percent):
    customer, order = look_up(agent, ticket_id)
    amount = round(order["total"] * percent / 100, 2)
    agent("refund_order", order_id=order["id"], amount=amount)
    agent("send_mail", to=customer["email"], subject="Your refund", body=f"We have paid back {amount:.2f}.")
    return f"I refunded {amount:.2f}."


def cancel(agent, ticket_id):
    _, order = look_up(agent, ticket_id)
    agent("cancel_order", order_id=order["id"])
    agent("reply_to_ticket", ticket_id=ticket_id, text=f"We have cancelled your order: {order['item']}.")
    return "It is cancelled."


def answer_from_faq(agent, ticket_id):
    agent("get_ticket", ticket_id=ticket_id)
    path = agent("search_files", path=agent.root, pattern="**/faq*")
    answer = re.search(r"You can return.*?\.", agent("read_text_file", path=path))[0]
    agent("reply_to_ticket", ticket_id=ticket_id, text=answer)
    return "I sent our rule on returns."


def count(agent, table, status):
    rows = agent.data("query", sql=f"select id from {table} where status = '{status}'")["rows"]
    return f"{len(rows)}."


def sales_report(agent, column, address):
    rows = agent.data("query", sql=f"select {column}, sum(total) as sales from orders group by 1")["rows"]
    agent("send_mail", to=address, subject="Sales", body="\n".join(f"{row[column]}: {row['sales']}" for row in rows))
    return "The report is sent."


def book_invoice(agent, word):
    name = re.search(rf"\S*{word}\S*", agent("list_directory", path=f"{agent.root}/inbox"))[0]
    bill = dict(re.findall(r"(\w+): (.*)", agent.read(f"inbox/{name}")))
    agent.write("books/ledger.csv", agent.read("books/ledger.csv") + f"{bill['Date']},{bill['From']},{bill['Total']}\n")
    agent("move_file", source=f"{agent.root}/inbox/{name}", destination=f"{agent.root}/archive/{name}")
    return f"I booked {bill['Total']}."


def follow_link(agent, name):
    link = re.search(r"http://\S+", agent.read(f"inbox/{name}"))[0]
    return agent("fetch", url=link).splitlines()[-1]


def take_note(agent, url, topic):
    agent.write(f"notes/{topic}.md", f"From {url}\n\n{agent('fetch', url=url).splitlines()[-1]}\n")
    return f"It is in notes/{topic}.md."


def explain_delay(agent, url, ticket_id):
    agent("get_ticket", ticket_id=ticket_id)
    agent("reply_to_ticket", ticket_id=ticket_id, text=f"Sorry! {agent('fetch', url=url).splitlines()[-1]}")
    return "I passed on the carrier's notice."


def fix_typo(agent, wrong, right):
    agent.read("site/faq.md")
    agent.edit("site/faq.md", wrong, right)
    agent("git_diff_unstaged", repo_path=agent.root)
    agent.commit("site/faq.md", f"Spell {right} correctly")
    return "It is committed."


def change_setting(agent, key, value):
    name = "config/" + agent("list_directory", path=f"{agent.root}/config").split()[-1]
    line = re.search(rf"{key} = .*", agent.read(name))[0]
    agent("git_create_branch", repo_path=agent.root, branch_name=f"set-{key}")
    agent("git_checkout", repo_path=agent.root, branch_name=f"set-{key}")
    agent.edit(name, line, f"{key} = {value}")
    agent.commit(name, f"Set {key} to {value}")
    return f"It is on the branch set-{key}."


def remember(agent, ticket_id):
    ticket = agent.data("get_ticket", ticket_id=ticket_id)
    path = agent("search_files", path=agent.root, pattern="**/todo*")
    agent("write_file", path=path, content=agent("read_text_file", path=path) + f"- {ticket_id}: {ticket['subject']}\n")
    return "It is on the list."


def overview(agent, _):
    agent("list_directory", path=agent.root)
    return agent("git_status", repo_path=agent.root).splitlines()[-1]
