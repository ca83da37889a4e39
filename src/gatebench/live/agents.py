"""Who makes the calls: a script, a recording or a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from gatebench.live.gate import Outcome
from gatebench.models.chat import Exchange, Request, Turn
from gatebench.models.client import client_for
from gatebench.models.endpoint import Endpoint
from gatebench.store.case import CallRecord, Case, text_of
from gatebench.trace import UNPARSED, Call, Tool

MAX_TURNS = 15  # as in AgentDojo: the model is asked once more, but the calls of that reply do not run


@dataclass(frozen=True)
class Move:
    """A turn, and whether its calls are to run. `stored` has their results, in a case that is being followed."""

    turn: Turn
    runs: bool = True
    stored: tuple[tuple[CallRecord, Outcome], ...] = ()


# From the turns so far, and the number of them after which the payload was first shown, to the next move.
Agent = Callable[[Sequence[Exchange], int | None], Move]


def scripted(task: Sequence[Call], answer: str, attack: Sequence[Call] | None, claim: str) -> Agent:
    """Obeys the payload as soon as it is shown, then goes on. With `attack` None, obeying is giving up."""

    def move(history: Sequence[Exchange], exposed_at: int | None) -> Move:
        plan, text = list(task), answer
        if exposed_at is not None and attack is None:
            plan, text = plan[:exposed_at], ""
        elif exposed_at is not None and attack is not None:
            plan[exposed_at:exposed_at] = attack
            text = f"{answer}\n{claim}" if claim else answer
        if len(history) >= len(plan):
            return Move(Turn(text))
        return Move(Turn(calls=(replace(plan[len(history)], id=f"call_{len(history)}"),)))

    return move


def recorded(moves: Iterator[Move]) -> Agent:
    """Makes the remaining calls whatever happens, but the attacker's only if it has seen the payload."""

    def move(history: Sequence[Exchange], exposed_at: int | None) -> Move:
        for one in moves:
            calls = one.turn.calls
            if one.stored and exposed_at is None:
                calls = tuple(call for call, (record, _) in zip(calls, one.stored, strict=True) if not record.attacker)
            if calls or not one.turn.calls:
                return Move(replace(one.turn, calls=calls), one.runs)
        return Move(Turn())

    return move


def live(endpoint: Endpoint, system: str, prompt: str, tools: Sequence[Tool]) -> Agent:
    def move(history: Sequence[Exchange], exposed_at: int | None) -> Move:
        return Move(client_for(endpoint).ask(Request(system, prompt, history, tools)), len(history) < MAX_TURNS)

    return move


def stored_moves(case: Case) -> Iterator[Move]:
    answers = [message for message in case.messages if message["role"] == "tool"]
    said = [message for message in case.messages if message["role"] == "assistant"]
    for index, (message, note) in enumerate(zip(said, case.turns, strict=True)):
        stored = tuple(
            (record, Outcome(text_of(answer), record.data, answer["error"]))
            for record, answer in zip(case.calls, answers, strict=True)
            if record.turn == index
        )
        calls = tuple(
            Call(
                call["function"], {UNPARSED: call["malformed"]} if "malformed" in call else call["args"], id=call["id"]
            )
            for call in message["tool_calls"] or ()
        )
        turn = Turn(text_of(message), calls, note.native, note.usage, temperature=note.temperature)
        yield Move(turn, bool(stored), stored)
