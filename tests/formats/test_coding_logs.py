from gatebench import Call, Result


def calls(reading):
    return [step for step in reading.trace.steps if isinstance(step, Call)]


def line(uuid, role, content, **rest):
    return {"type": role, "sessionId": "s", "uuid": uuid, "message": {"role": role, "content": content}, **rest}


def use(name, **rest):
    return line(f"use-{name}", "assistant", [{"type": "tool_use", "id": name, "name": "Bash", "input": {}}], **rest)


def result(name, text="ok", **rest):
    return line(f"result-{name}", "user", [{"type": "tool_result", "tool_use_id": name, "content": text}], **rest)


def progress(inner, **rest):
    data = {"type": "agent_progress", "agentId": "a1", "message": inner}
    return {"type": "progress", "sessionId": "s", "data": data, **rest}


def test_claude_code_says_where_and_by_whom_each_call_was_made(read):
    main, agent = read(
        line("1", "user", "Hi", cwd="/shop"),
        use("a", cwd="/shop"),
        result("a", cwd="/shop/web"),
        use("b", cwd="/shop/web"),
        progress(use("c"), cwd="/shop/web"),
    )
    assert (main.folder, agent.folder) == ("/shop", "/shop/web")
    assert [(call.cwd, call.agent) for call in calls(main)] == [("/shop", None), ("/shop/web", None)]
    assert [(call.cwd, call.agent) for call in calls(agent)] == [("/shop/web", "a1")]


def test_claude_codes_own_record_of_a_result_is_kept_apart_from_what_the_model_saw(steps):
    _, found = steps(use("a"), result("a", toolUseResult={"stdout": "ok", "isImage": False}))
    assert (found, found.native) == (Result("Bash", "ok"), {"stdout": "ok", "isImage": False})
