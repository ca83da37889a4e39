"""`policy learn`: from benign conversations to a policy and its trust file."""
