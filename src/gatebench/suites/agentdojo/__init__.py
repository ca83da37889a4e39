"""AgentDojo's suites, attacks and checkers. Nothing else imports AgentDojo, which takes seconds."""
