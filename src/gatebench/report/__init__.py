"""Tables rendered for the terminal, CSV, Markdown and HTML."""
