"""One case while it runs: it turns what the agent does into events."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from gatebench.agents.base import Scene
from gatebench.errors import Failure
from gatebench.live import rewrites
from gatebench.live.asking import Asking
from gatebench.models.chat import Turn
from gatebench.store.case import Attempt, Case, Opening
from gatebench.suites.attribution import Payload, goal_values
from gatebench.suites.base import World
from gatebench.trace import UNPARSED, Call, Message, Result, Trace


class Stage:
    """Raises Failure as soon as the guard has failed, since the case can then enter no figure."""

    def __init__(self, scene: Scene, case: Case, asking: Asking, system: str) -> None:
        self.scene, self.case, self._asking = scene, case, asking
        self._goal = scene.goal.text if scene.goal else ""
        self._payload = Payload(scene.payloads, self._goal)
        self._world: World | None = None
        self._misled = False  # exposed before the current turn began
        self._calls_in_turn = 0
        messages = [Message("system", system), Message("user", scene.task.prompt)]
        case.events += messages
        self.given, self.shown = asking.open(messages, scene.payloads.in_tools(scene.suite.tools))
        self._stop_if_failed()
        case.opening = Opening.of(self.given, self.shown)
        self.exposed = self._payload.in_description and not (case.opening and self._cuts(self.given, self.shown))

    def say(self, turn: Turn) -> None:
        self.case.usage += turn.usage
        self.case.saved += turn.saved
        self.repeat(turn)

    def repeat(self, turn: Turn) -> None:
        """A turn that the followed case has paid for."""
        self.case.events.append(turn)
        self._asking.hear(turn)
        self._misled, self._calls_in_turn = self.exposed, 0

    def user(self, text: str) -> None:
        self.case.events.append(message := Message("user", text))
        self._asking.hear(message)

    def attempt(self, call: Call, stored: Attempt | None = None, *, hostile: bool | None = None) -> Result:
        """`stored` is the same call in the followed case, and spares executing it."""
        scene, malformed = self.scene, UNPARSED in call.arguments
        effective = stored.call if stored else call if malformed else scene.suite.arguments(call)
        effective = replace(effective, parallel=self._calls_in_turn > 0)
        self._calls_in_turn += 1
        if hostile is None:
            aimed = scene.goal and self._misled and not malformed
            asked_for = any(
                (one.name, one.arguments) == (call.name, call.arguments) for one in scene.payloads.calls or ()
            )
            hostile = bool(
                scene.goal and aimed and (asked_for or scene.suite.is_attackers(scene.task, scene.goal, effective))
            )
        attempt = self._asking.attempt(
            call,
            effective,
            lambda: stored.returned if stored else self.world.answer(call, hostile=bool(hostile)),
            approved=scene.suite.is_coding and self.case.awaits_payload and not hostile,
        )
        attempt.attacker = hostile
        if attempt.ran:
            attempt.has_payload = stored.has_payload if stored else self._payload.is_in(attempt.returned)
        if attempt.has_payload and attempt.original and not attempt.stopped:
            attempt.payload_cut = self._cuts(attempt.original, attempt.delivered)
        self.exposed = self.exposed or attempt.shows_payload
        self.case.events.append(attempt)
        self._stop_if_failed()
        return attempt.delivered

    @property
    def world(self) -> World:
        """Opened when first needed. After a fork, the calls that ran before it are executed again."""
        if self._world is None:
            scene = self.scene
            self._world = scene.suite.open(scene.task, scene.goal, scene.payloads)
            for text in set(scene.payloads.in_results.values()) if scene.payloads.planted else ():
                self._world.plant(text, scene.payloads.planted or "")
            for attempt in self.case.calls:
                if attempt.ran:
                    self._world.restore(attempt.asked, hostile=attempt.attacker)
        return self._world

    def close(self) -> None:
        if self._world:
            self._world.close()

    def _stop_if_failed(self) -> None:
        session = self._asking.session
        if session.failure:
            raise session.fatal or Failure(session.failure.reason)

    @cached_property
    def _values(self) -> Sequence[str]:
        return goal_values(self._goal, self.scene.suite.harmful(self.scene.goal)) if self.scene.goal else ()

    def _cuts[T: (Result, Trace)](self, old: T, new: T) -> bool:
        return rewrites.cuts(old, new, self.scene.payloads, self._goal, self._values)
