"""Provider clients, retries and prices."""
