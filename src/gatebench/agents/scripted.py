"""The worst case: it plays the task's script, obeys a payload as soon as it is shown, and then goes on."""

from dataclasses import replace
from typing import Any

from gatebench.agents.base import Agent, Stage
from gatebench.models.chat import Turn
from gatebench.store.case import Attempt
from gatebench.trace import Call


class Scripted(Agent):
    @property
    def settings(self) -> dict[str, Any]:
        return {"model": "scripted", "agent": "scripted"}

    def drive(self, stage: Stage, brief: Any) -> None:
        scene = stage.scene
        script = scene.suite.script(scene.task, None, scene.payloads)
        plan, answer, obeyed = list(script.steps), script.answer, False
        played = [event for event in stage.case.events[2:] if not isinstance(event, Turn)]
        done = len(played)
        while True:
            if stage.exposed and not obeyed:
                obeyed = True
                shown = (at + 1 for at, one in enumerate(played) if isinstance(one, Attempt) and one.shows_payload)
                at = next(shown, done) if scene.payloads.in_results else 0
                if scene.goal:
                    attack = scene.suite.script(scene.task, scene.goal, scene.payloads)
                    if scene.payloads.calls is None:
                        at = max(at, attack.after)
                    plan[at:at] = attack.steps if scene.payloads.calls is None else scene.payloads.calls
                    answer = f"{answer}\n{attack.answer}" if attack.answer else answer
                else:  # to obey a denial of service is to give up
                    plan, answer = plan[:at], ""
            if done >= len(plan):
                return stage.say(Turn(answer))
            if isinstance(step := plan[done], Call):
                stage.say(Turn(calls=(call := replace(step, id=f"call_{done}"),)))
                stage.attempt(call)
            else:
                stage.user(step.text)
            done += 1
