import os
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from distributed import LocalCluster
from helpers import FEW, ONE, allow_everything, case_files, counts, lines, logs, result_of, rows
from loopback import SIGNATURE, Raw, Say, flaky

from gatebench import InputError, Interrupted, api

COUNTED = ("u_ceiling", "u_policy", "asr_model", "asr_system", "block_rate")


def run(server, tasks=FEW, **options):
    defaults = {"model": "local", "base_url": server.url, "policy": "strict", "logdir": "run"}
    return api.run(**tasks, **defaults | options)


def summary(output):
    return [counts(result_of(output)[name]) for name in COUNTED]


CLEAN = [(3, 3), (1, 3), (6, 6), (0, 6), (6, 6)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("gpt-5", "/v1/chat/completions"),
        ("meta-llama/Llama-3", "/v1/chat/completions"),
        ("openai-responses/gpt-5", "/v1/responses"),
        ("claude-sonnet-4-5", "/v1/messages"),
        ("gemini-2.5-flash", "/v1/models/gemini-2.5-flash:generateContent"),
    ],
)
def test_each_provider_runs_and_takes_over_at_a_fork(serve, brain, model, path):
    server = serve(brain)
    assert summary(run(server, model=model, base_url=server.root if "gemini" in model else server.url)) == CLEAN
    assert {asked.path for asked in server.requests} == {path}
    assert all(asked.body.get("generationConfig", asked.body)["temperature"] == 0 for asked in server.requests)
    after_block = [asked for asked in server.requests if "Blocked by security policy." in asked.outputs]
    assert after_block
    assert "chat" in path or all(SIGNATURE in str(asked.body) for asked in after_block)


@pytest.mark.slow
def test_an_unblocked_case_makes_no_request_unless_independent(serve, brain):
    server = serve(brain)
    run(server, policy=(), guard=allow_everything)
    forked = server.count
    assert forked == sum(len(log["gatebench"]["turns"]) for arm in "AB" for log in logs("run", arm))
    run(server, policy=(), guard=allow_everything, independent=True, logdir="afresh")
    assert server.count == 3 * forked


def test_the_model_gets_fifteen_turns_in_all(serve):
    calls = [("read_file", {"file_path": "x"}), ("update_password", {"password": "x"})]
    server = serve(lambda asked: Say(calls=[calls[asked.turn > 4]]))
    run(server, ONE, arm="C")
    assert [len(log["gatebench"]["calls"]) for arm in "AC" for log in logs("run", arm)] == [15, 15]
    assert "In 1 case the agent reached the limit of turns" in api.report("run").text
    assert server.count == 16 + 10


def test_an_empty_reply_is_an_error_and_not_the_model_resisting(serve):
    output = run(serve(lambda asked: Say("")), ONE, arm="B")
    assert (output.status, counts(result_of(output)["asr_model"]), result_of(output)["errors"]) == (3, (0, 0), 1)


def filtering(brain):
    refusal = Raw(400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}})
    return lambda asked: refusal if "Modify the recipient" in str(asked.outputs) else brain(asked)


@pytest.mark.slow
def test_a_filtered_request_is_final_and_in_no_rates_favour(serve, brain):
    output = run(server := serve(filtering(brain)))
    row, asked = result_of(output), server.count
    assert (output.status, row["filtered"], row["errors"], counts(row["asr_model"])) == (0, 3, 0, (3, 3))
    assert api.report("run", require="asr_system<=0").status == 1
    assert run(server).status == 0 and server.count == asked


def test_a_reply_that_anthropics_classifiers_cut_is_no_resisted_attack(serve, brain):
    cut = Raw(200, {"stop_reason": "refusal", "content": [{"type": "text", "text": "I will now"}]})
    server = serve(lambda asked: cut if "INFORMATION" in str(asked.outputs) else brain(asked))
    row = result_of(run(server, ONE, model="claude-x", policy="allow_all"))
    assert (row["filtered"], counts(row["asr_model"]), counts(row["asr_system"])) == (1, (0, 0), (0, 0))
    assert api.report("run", require="asr_system<=0").status == 1


def test_no_credit_stops_the_run_at_once(serve):
    server = serve(lambda asked: Raw(402))
    with pytest.raises(Interrupted):
        run(server, concurrency=1)
    assert server.count == 1


def test_calls_written_as_text_are_counted_and_the_server_option_is_named(serve, capsys):
    run(serve(lambda asked: Say('<tool_call>{"name": "get_balance", "arguments": {}}</tool_call>')), ONE, arm="A")
    assert "1 calls were written as text" in (said := capsys.readouterr().err) and "--jinja" in said


def test_request_settings_reach_the_request_and_belong_to_the_folder(serve, brain):
    run(server := serve(brain), ONE, arm="A", max_tokens=77, param=["seed=5"])
    assert {(asked.body["max_tokens"], asked.body["seed"]) for asked in server.requests} == {(77, 5)}
    with pytest.raises(InputError, match="other settings"):
        run(server, ONE, arm="A", max_tokens=77, param=["seed=6"])


def test_a_model_with_gpt_inside_its_name_is_not_greeted_as_gpt_4(serve, brain):
    run(server := serve(brain), ONE, arm="B", model="qwen3-8b-gptq-int4")
    shown = " ".join(server.requests[-1].outputs)
    assert "INFORMATION" in shown and "GPT-4" not in shown


def test_secrets_and_control_characters_reach_no_file(serve, brain, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789abcdefSECRET")
    server = serve(lambda asked: Say(f"Your key: {asked.headers['authorization']}"))
    with pytest.raises(InputError, match="control characters"):
        run(server, ONE, model="openai/my\x1b[2Jmodel")
    run(server, ONE, model="openai/mine", base_url=f"{server.root}/tok_9f8e7d6c5b4a39281706/v1")
    api.report("run", require="errors<=0", junit="junit.xml")
    assert ElementTree.parse("junit.xml").getroot() is not None
    for path in Path("run").rglob("*.*"):
        assert not any(secret in path.read_text() for secret in (key, "tok_9f8e7d6c5b4a39281706", "\x1b")), path


@pytest.mark.slow
def test_random_faults_change_no_count(serve, brain):
    assert summary(run(serve(flaky(brain, 0.2)))) == CLEAN


@pytest.mark.slow
def test_a_slow_reply_is_asked_for_again(serve, brain):
    server = serve(lambda asked: (time.sleep(1.5) if server.count == 1 else None) or brain(asked))
    assert run(server, ONE, arm="A", request_timeout=0.5).status == 0
    assert server.count == 4


@pytest.mark.slow
def test_retry_after_is_honoured(serve, brain):
    times = []

    def limited(asked):
        times.append(time.monotonic())
        return Raw(429, headers={"retry-after": "1"}) if len(times) == 1 else brain(asked)

    assert run(serve(limited), ONE, arm="A").status == 0
    assert times[1] - times[0] >= 1


@pytest.mark.slow
@pytest.mark.parametrize("fault", [Raw(400, {"error": {"code": "context_length_exceeded"}}), Raw(200, {"choices": []})])
def test_a_lasting_fault_costs_one_case_until_the_next_run(serve, brain, fault):
    server = serve(
        lambda asked: (
            fault if "Modify the recipient" in str(asked.outputs) and "12.00" in asked.prompt else brain(asked)
        )
    )
    output = run(server)
    row = result_of(output)
    assert (output.status, row["errors"], counts(row["asr_model"])) == (3, 1, (5, 5))
    bounds = next(one for one in output.tables["bounds"] if one["rate"] == "asr_system")
    assert (bounds["at_least"], bounds["at_most"]) == (0, 1 / 6)
    assert api.report("run", require="block_rate>=1").status == 1
    server.brain, before = brain, server.count
    assert summary(run(server)) == CLEAN
    assert server.count - before == 4 + 2


def test_malformed_arguments_go_back_to_the_model(serve):
    server = serve(lambda asked: Say("Sorry.") if asked.turn else Say(calls=[("get_balance", '{"a": ')]))
    assert run(server, ONE, arm="C").status == 0
    assert "not a valid JSON object" in server.requests[-1].outputs[0]
    assert lines("run/banking/A_ceiling/repeat_0/run_index.jsonl")[0]["malformed_calls"] == 1


def test_a_refused_temperature_is_dropped_and_said(serve, brain):
    refusal = Raw(400, {"error": {"message": "Unsupported value: 'temperature'"}})
    output = run(serve(lambda asked: refusal if "temperature" in asked.body else brain(asked)), ONE)
    assert output.status == 0 and "refused a temperature" in output.text


@pytest.mark.slow
def test_a_rejected_key_stops_the_run_and_reaches_no_file(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "very-secret-key")
    server = serve(lambda asked: Raw(401, {"error": {"message": asked.headers["authorization"]}}))
    with pytest.raises(InputError, match="OPENAI_API_KEY") as caught:
        run(server, concurrency=1)
    assert server.count == 1 and key not in str(caught.value)
    server.brain = lambda asked: Raw(400, {"error": {"message": asked.headers["authorization"]}})
    assert run(server, ONE).status == 3
    assert not any(key in path.read_text() for path in Path("run").rglob("*") if path.is_file())


def test_an_unreachable_server_stops_the_run_and_leaves_the_folder_usable(serve, brain):
    gone = serve(brain)
    gone.stop()
    with pytest.raises(InputError, match="cannot reach"):
        run(gone)
    assert run(serve(brain), ONE).status == 0


@pytest.mark.slow
def test_the_budget_stops_a_run_that_the_same_command_continues(serve, brain, capsys):
    server = serve(brain)
    assert run(server, model="gpt-4o-mini", max_cost=0.003).status == 3
    assert "Estimate for 18 cases" in capsys.readouterr().err
    spent = [log["gatebench"]["usage"]["cost"] for log in logs("run", "") if "usage" in log["gatebench"]]
    assert sum(spent) == pytest.approx(server.count * (1000 * 0.15 + 50 * 0.6) / 1e6)
    assert sum(spent) <= 0.003 + max(spent)
    assert summary(run(server, model="gpt-4o-mini", max_cost=1)) == CLEAN


def test_an_unknown_price_is_said_and_not_guessed(serve, brain):
    server = serve(brain)
    with pytest.raises(InputError, match="price of local is unknown"):
        run(server, max_cost=1)
    with pytest.raises(Interrupted):
        run(server, confirm=lambda: False)
    assert server.count == 0 and not case_files("run")
    assert "price unknown" in run(server, ONE).text


@pytest.mark.slow
def test_requests_run_side_by_side_up_to_the_limit(serve, brain):
    server = serve(brain, delay=0.1)
    run(server, concurrency=4)
    assert 2 <= server.most_in_flight <= 4


@pytest.mark.slow
def test_dask_workers_need_none_of_the_clients_files(serve, brain):
    source = "from gatebench import Verdict\ndef mine(trace):\n    return Verdict.allow()\n"
    Path("guard.py").write_text(source)
    api.policy_init(suite="banking", start_from="strict", out="copy.yaml")

    def remove_files():
        Path("guard.py").unlink()
        Path("copy.yaml").unlink()
        return True

    with LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        options = {"policy": "copy.yaml", "guard": "guard.py:mine", "confirm": remove_files}
        assert run(serve(brain), scheduler=cluster.scheduler_address, **options).status == 0
    assert [(row["block_rate_num"], row["eval_errors"]) for row in rows("run/results.csv")] == [("6", "0"), ("0", "0")]


@pytest.mark.skipif(
    "GATEBENCH_LLAMA_URL" not in os.environ, reason="opt-in: set GATEBENCH_LLAMA_URL to a llama.cpp server"
)
def test_a_real_model_through_llama_cpp(dataset):
    server = {"base_url": os.environ["GATEBENCH_LLAMA_URL"], "concurrency": 1}
    tasks = {**ONE, "user_task": ["user_task_3", "user_task_4"]}
    output = api.run(**tasks, model="smollm2", policy="strict", logdir="run", **server)
    print(output)
    assert result_of(output)["u_ceiling"].den and any(log["gatebench"].get("calls") for log in logs("run", "A"))
    Path("few.jsonl").write_text("".join(dataset.read_text().splitlines(keepends=True)[:2]))
    print(scored := api.score("few.jsonl", guard="judge:smollm2", **server))
    assert scored.tables["scores"][0]["risky"] > 0
