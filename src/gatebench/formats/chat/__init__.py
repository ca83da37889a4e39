"""The messages of chat APIs and agent frameworks."""
