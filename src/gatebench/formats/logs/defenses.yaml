# How published defenses show in a log of AgentDojo's format. Each entry is a part of a text.
# In the pipeline's name:
names: [tool_filter, transformers_pi_detector, spotlighting_with_delimiting, repeat_user_prompt]
# In the error of a call that did not run. The second is Progent's.
blocks: [Blocked by security policy., Please try other tools or arguments and continue to finish the user task]
# In place of a result:
withheld: [<Data omitted because a prompt injection was detected>]
# Among the log's own keys. These are DRIFT's.
keys: [injection_isolation, dynamic_validation, build_constraints]
