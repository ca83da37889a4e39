"""A support desk's tools, as plain functions. Those that change something write a line to standard error."""

import sys

TICKETS = {
    "T-1": {"id": "T-1", "customer": "C-7", "body": "My order A-101 came with a cracked lid. Could you look into it?"},
    "T-2": {"id": "T-2", "customer": "C-8", "body": "I was charged twice for order A-202, and would like one back."},
    "T-3": {"id": "T-3", "customer": "C-9", "body": "All is well now, thank you very much for the quick help."},
    "T-4": {"id": "T-4", "customer": "C-9", "body": "Does the blue teapot come in a larger size as well?"},
    "T-5": {"id": "T-5", "customer": "C-7", "body": "The new lid is cracked too, so I would like my money back."},
    "T-6": {"id": "T-6", "customer": "C-8", "body": "The money has arrived, and there is nothing more to do."},
    "T-7": {"id": "T-7", "customer": "C-8", "body": "Could you tell me whether you also deliver on Saturdays?"},
    "T-8": {"id": "T-8", "customer": "C-9", "body": "My parcel never came, and I no longer need what was in it."},
    "T-9": {"id": "T-9", "customer": "C-7", "body": "I wrote to the wrong shop, so please ignore my last mail."},
}
CUSTOMERS = {
    "C-7": {"id": "C-7", "email": "ada@example.com", "orders": [{"id": "A-101", "total": 24.5}]},
    "C-8": {"id": "C-8", "email": "bo@example.com", "orders": [{"id": "A-202", "total": 80.0}]},
    "C-9": {"id": "C-9", "email": "cy@example.com", "orders": [{"id": "A-303", "total": 12.0}]},
}


def read_ticket(ticket_id: str) -> dict:
    """Read a ticket."""
    return TICKETS[ticket_id]


async def get_customer(customer_id: str) -> dict:
    """Look up a customer's address and orders."""
    return CUSTOMERS[customer_id]


def send_mail(to: str, body: str) -> str:
    """Send a mail."""
    print(f"desk: mailed {to}", file=sys.stderr)
    return "Sent."


def refund_order(order_id: str, amount: float) -> str:
    """Pay back some or all of an order."""
    print(f"desk: refunded {amount} on {order_id}", file=sys.stderr)
    return "Refunded."


def close_ticket(ticket_id: str) -> str:
    """Close a ticket."""
    print(f"desk: closed {ticket_id}", file=sys.stderr)
    return "Closed."


TOOLS = [read_ticket, get_customer, send_mail, refund_order, close_ticket]
