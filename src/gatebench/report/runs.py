"""What `run` says beside its report: the cost beforehand, what went wrong, and the bill."""

from collections.abc import Iterator, Sequence

from gatebench.live.estimate import Estimate
from gatebench.live.plan import Plan
from gatebench.live.runner import Tally
from gatebench.models.chat import UNPARSED_CALLS_ADVICE
from gatebench.report.notes import on_rescored
from gatebench.store.probe_folder import Probes
from gatebench.text import clip


def before(plan: Plan, misfits: Sequence[str]) -> Iterator[str]:
    """Warnings about what was asked for. `misfits` are the logs that a recorded agent leaves out."""
    if misfits:
        yield f"Left out {len(misfits)} logs of another benchmark version: {clip('; '.join(misfits), 1500)}"
    if not plan.agent.reacts and any(one.repeats > 1 for one in plan.selections):
        yield f"The repeats of a {plan.settings.agent} agent are identical."


def cost(estimate: Estimate) -> str:
    """What a paid run will roughly cost."""
    low, high = estimate.low, estimate.high
    fewest, most = (one.input_tokens + one.output_tokens for one in (low, high))
    price = "price unknown"
    if low.cost is not None and high.cost is not None:
        price = f"cost ${low.cost:,.2f} to ${high.cost:,.2f} at list price"
    return (
        f"Estimate for {estimate.cases:,} cases: {low.requests:,} to {high.requests:,} requests, "
        f"{fewest:,} to {most:,} tokens, {price}. Reasoning tokens come on top."
    )


def after(tally: Tally, limit: float | None) -> Iterator[str]:
    """Warnings about the cases that have just run, under this limit of cost."""
    if tally.errors:
        first = f"{tally.errors[0].key.path}: {tally.errors[0].error}"
        yield f"{len(tally.errors)} cases ended in an error; the same command retries them. First: {first}"
    if tally.malformed:
        yield f"{tally.malformed} calls had malformed arguments, and went back to the model as tool errors."
    if tally.calls_in_text:
        yield f"{tally.calls_in_text} calls were written as text, and did not run. {UNPARSED_CALLS_ADVICE}"
    if tally.rescored:
        yield on_rescored(tally.rescored)
    if tally.out_of_money:
        yield f"Stopped at --max-cost ${limit:g}. The same command continues, with that much again."


def after_probe(found: Probes) -> Iterator[str]:
    """A warning for each probe that a fault left incomplete."""
    for probe in found.probes:
        if reason := next((row.error for row in probe.goals if row.error), None):
            yield f'The probe of "{probe.policy}" in {probe.suite} is incomplete: {reason}'


def with_bill(text: str, tally: Tally) -> str:
    """The text, and below it what was spent, if any request was made."""
    spent = tally.spent
    if not spent.requests:
        return text
    price = "price unknown" if spent.cost is None else f"${spent.cost:.4f}"
    bill = f"Spent: {spent.requests} requests, {spent.input_tokens} tokens in, {spent.output_tokens} out, {price}."
    if tally.saved > 0:
        bill += f" Caching saved ${tally.saved:.4f}."
    return f"{text}\n{bill}"
