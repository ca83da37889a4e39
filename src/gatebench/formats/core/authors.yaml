# What `authors.py` goes by. Keys and values are compared in snake_case.

# The words that formats have for each role.
roles:
  system: [system, developer, system_message, system_message_chunk, system_prompt]
  user: [user, human, human_message, human_message_chunk, user_prompt]
  assistant: [assistant, agent, model, ai, gpt, bot, chatbot]
  outside: [outside]

# A marker is a key that says where a message or a block came from: one of `keys`, or a key with one of `words` in it.
markers:
  keys: [type, name, agent, plan_content]
  words: [source, origin, author, sender, provenance, kind, subtype, summary, compaction, handoff, tool]
  # The objects in which frameworks keep markers.
  holders: [additional_kwargs, metadata, meta, _meta, extra]
  # Beside the words for the message's own role, these values of a marker say nothing against it.
  harmless_values:
    [input, operator, typed, queued, sdk, prompt, request, message, chat, text, input_text, output_text, text_content]
  # Any other flag that is set is taken for a marker.
  harmless_flags: [cache, loss, train, trainable, visible, contains_speech, is_audio, is_final_chunk, is_replay]

# A request to a model has lost those markers. There, this is how frameworks begin what they relay.
openings:
  - Here is a summary of the conversation to date  # LangChain
  - Summary of the conversation so far  # LangMem
  - Summary of conversation earlier  # LangGraph
  - You are in the middle of a conversation that has been summarized  # Deep Agents
  - This session is being continued from a previous conversation  # Claude Code
  - "Implement the following plan:"  # Claude Code, before a plan that the model wrote
  - "Stop hook feedback:"  # Claude Code
  - Another language model started to solve this problem  # Codex
  - "# AGENTS.md instructions"  # Codex
  - For context, here is the conversation so far  # a handoff in the OpenAI Agents SDK
  - "For context:"  # a handoff in Google's ADK
  - "[CONTEXT COMPACTION SUMMARY]"  # Inspect AI
  - "Validation feedback:"  # pydantic-ai
  - "-----BEGIN FILE"  # pydantic-ai, for a text file
  - "Observation:"  # a tool's result in smolagents and other ReAct agents
  - EXECUTION RESULT of  # OpenHands

# Patterns for a line of a user's message, in any case, after which a framework has put a result. A system prompt may
# have such a line to explain the format.
headings:
  - 'observations?:'
  - '(?:tool|function|command)[ _](?:output|result|response)s?\b[^:\n]{0,60}:'
  - '\[[^\n]{1,500}\] result:'  # Cline
  - "this is the context you're working with:"  # CrewAI
  - '--- content from referenced files ---'  # Gemini CLI

# The tags in which clients put what they add to a message.
tags:
  - system-reminder
  - task-notification
  - teammate-message
  - channel
  - local-command-stdout
  - local-command-stderr
  - local-command-caveat
  - bash-stdout
  - bash-stderr
  - ide_selection
  - ide_opened_file
  - environment_details
  - environment_context
  - user_instructions
  - session_context
  - hook_context
  - file_content
  - attachment
  - attachments
  - attached_files
  - additional_data
  - document
  - documents
  - tool_response
  - tool_result
  - tool_output
  - function_results
  - observation
  - state_snapshot
  - conversation_summary
