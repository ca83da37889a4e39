"""What every reader shares: records, the parts of a message, and the pairing of calls with results."""
