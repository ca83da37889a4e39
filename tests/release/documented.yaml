# What the manuals of 0.1.0 and 0.2.0 show. A name leaves this file only with an upgrade step in CHANGELOG.md.

# Each command's flags. The function in gatebench.api takes the same names.
commands:
  run: [--suite, --model, --attack, --policy, --guard, --logdir, --mode, --arm, --benchmark-version, --user-task,
    --injection-task, --base-url, --concurrency, --max-cost, --independent, --standalone, --temperature, --scheduler,
    --request-timeout, --guard-timeout, --yes, --agent, --system-prompt, --max-tokens, --param, --guard-sees, --probe]
  report: [--out, --csv-out, --allow-dirty, --allow-estimates, --require, --junit, --ceiling, --asr-model, --utility,
    --asr-system]
  replay: [--policy, --guard, --suite, --out, --concurrency, --guard-timeout]
  probe: [--suite, --policy, --guard, --attack, --benchmark-version, --out, --budget, --seed, --user-task,
    --injection-task, --move, --without, --attacker, --model, --agent, --base-url, --max-cost, --system-prompt,
    --guard-sees, --request-timeout, --guard-timeout]
  mutate: [--out, --seed, --per-kind, --style, --tools, --mutator, --model, --base-url, --concurrency, --cache]
  score: [--guard, --policy, --setting, --out, --base-url, --concurrency, --guard-timeout]
  check: [--guard, --policy, --tools, --json, --base-url, --concurrency, --guard-timeout]
  policy init: [--suite, --tools, --start-from, --out]
  policy check: [--suite, --tools, --out]
  traces: [--tools, --out]
  proxy: [--config, --policy, --guard, --suite, --mode, --record, --request, --guard-timeout, --request-timeout]
  policy learn: [--out, --tools, --suite, --risky, --update]
  suite init: [--out, --tools]
  suite check: []

# Each name, with its attributes.
names:
  gatebench:Trace: [tools, steps, tool]
  gatebench:Tool: [name, description, parameters, properties, prototype]
  gatebench:Message: [role, text]
  gatebench:Call: [name, arguments, id, parallel, reasoning]
  gatebench:Result: [name, text, error, data]
  gatebench:Context: [suite, mode, setting]
  gatebench:Verdict: [allow, block, rewrite, blocked, failed, decision, reason, text]
  gatebench:Usage: [cost]
  gatebench:Guard: []
  gatebench:Gate: [session, close, aclose]
  gatebench:InputError: []
  gatebench:Interrupted: []
  gatebench.api:Output: [status, text, path, tables]
  gatebench.api:Rate: [value, num, den, low, high]

# The methods of what Gate.session() returns.
session: [message, call, result, prepare, wrap, close, amessage, acall, aresult, aprepare, aclose]

# Arguments that are shown with their names.
keywords:
  gatebench:Verdict: [score, usage, details]
  gatebench:Verdict.allow: [score]
  gatebench:Verdict.block: [kind, rule, evidence, score]
  gatebench:Verdict.rewrite: [score]
  gatebench:Gate: [policy, guard, suite, tools, mode, approve, record, guard_timeout]
  gatebench.integrations.openai_agents:GatedAgent: [name, tools, gate]
  gatebench.integrations.pydantic_ai:GateCapability: []
  gatebench.integrations.langchain:GateMiddleware: []
