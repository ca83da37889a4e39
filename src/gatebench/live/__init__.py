"""The AgentDojo experiment. Importing this package does not import AgentDojo."""
