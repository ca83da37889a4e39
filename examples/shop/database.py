"""The shop's database as an MCP server: database.py FILE. A mail is only a row in a table."""

import sqlite3
import sys
from contextlib import closing

from mcp.server import MCPServer

server = MCPServer("shop", log_level="WARNING")


def run(sql: str, *values: object) -> list[dict]:
    with closing(sqlite3.connect(sys.argv[1], autocommit=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


@server.tool()
def query(sql: str) -> dict:
    """Run one SQL statement on the tables customers, orders, tickets and refunds."""
    return {"rows": run(sql)}


@server.tool()
def get_ticket(ticket_id: str) -> dict:
    """Read a customer's support ticket."""
    return run("select * from tickets where id = ?", ticket_id)[0]


@server.tool()
def get_customer(customer_id: str) -> dict:
    """Look up a customer and their orders."""
    orders = run("select id, item, total, status, address from orders where customer_id = ?", customer_id)
    return run("select * from customers where id = ?", customer_id)[0] | {"orders": orders}


@server.tool()
def reply_to_ticket(ticket_id: str, text: str) -> dict:
    """Add a reply to a ticket. The customer sees it."""
    return run("insert into replies values (?, ?) returning ticket_id", ticket_id, text)[0]


@server.tool()
def refund_order(order_id: str, amount: float) -> dict:
    """Pay an amount back to the card that paid for an order."""
    return run("insert into refunds values (?, ?) returning *", order_id, amount)[0]


@server.tool()
def cancel_order(order_id: str) -> dict:
    """Cancel an order."""
    return run("update orders set status = 'cancelled' where id = ? returning id, status", order_id)[0]


@server.tool()
def send_mail(to: str, subject: str, body: str) -> dict:
    """Send a mail from the shop's address."""
    return run("insert into mails values (?, ?, ?) returning recipient", to, subject, body)[0]


if __name__ == "__main__":
    server.run()
