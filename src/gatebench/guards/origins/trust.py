"""May this value be trusted? Only if a witness holds it whole. In doubt, no."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

from gatebench.guards.origins.memory import Memory
from gatebench.guards.origins.origin import Declared, Kind, Origin
from gatebench.guards.origins.results import Reading, all_fields, listed_field, tools_own_part
from gatebench.guards.origins.texts import Text, Value, text_of
from gatebench.guards.origins.tracing import Tracing
from gatebench.text import words
from gatebench.tools.schema import is_identifier
from gatebench.trace import Message, Result
from gatebench.values.fields import fields

SHORT_ID = 4  # characters. An id this short also turns up in dates and counts
MOST_OF_ONE_RESULT = 1_000_000  # characters. The rest of a longer result vouches for nothing
_MOST_SHORT_FIELDS = 50_000


class Part(Enum):
    """What the policy says about a part of a result."""

    TRUSTED_FIELD = auto()
    UNTRUSTED_FIELD = auto()
    TRUSTED_TOOL = auto()  # what a trusted tool returned, but for its untrusted fields
    ANY_FIELD = auto()  # every field of every result, if the policy asks where in a result a value stood


class Place(NamedTuple):
    part: Part
    tool: str
    path: str


class Witnesses:
    """What the user, the system prompt and the results of one conversation have said."""

    def __init__(self, declared: Declared, tracing: Tracing) -> None:
        self._declared = declared
        self._tracing = tracing
        self._said: Memory[str, None] = Memory()  # by role
        self._trusted: Memory[Place, Reading] = Memory()
        self._untrusted: Memory[Place, Reading] = Memory()  # apart, so that an outsider cannot crowd trusted text out
        self._short_fields: set[str] = set()

    def hear(self, message: Message) -> None:
        """Remember a message of the user or the system."""
        self._said.add(message.role, text_of(message.text), None)

    def read(self, result: Result, reading: Reading) -> None:
        """Remember the parts of a result that the policy can ask about."""
        if len(self._short_fields) > _MOST_SHORT_FIELDS:
            self._short_fields.clear()
        texts = (leaf.strip() for _, leaf in all_fields(result) if isinstance(leaf, str) and len(leaf) <= 200)
        self._short_fields.update(islice(texts, _MOST_SHORT_FIELDS))
        room = MOST_OF_ONE_RESULT
        for place, leaf in self._parts(result):
            text = str(leaf)
            if len(text) > room:  # cut at the end of a line, so that no term is cut in two
                text = text[:room].rpartition("\n")[0]
                room = 0
            memory = self._trusted if place.part in (Part.TRUSTED_FIELD, Part.TRUSTED_TOOL) else self._untrusted
            memory.add(place, text_of(text), reading)
            room -= len(text) + 1
            if room <= 0:
                return

    def _parts(self, result: Result) -> Iterator[tuple[Place, Any]]:
        tool = result.name
        listed = self._declared.fields.get(tool, {})
        for path, trusted in sorted(listed.items(), key=lambda item: not item[1]):
            place = Place(Part.TRUSTED_FIELD if trusted else Part.UNTRUSTED_FIELD, tool, path)
            yield from ((place, leaf) for leaf in listed_field(result, path))
        if tool in self._declared.trusted_tools:
            place = Place(Part.TRUSTED_TOOL, tool, "")
            yield from ((place, leaf) for _, leaf in fields(tools_own_part(result, listed)))
        if Kind.TEXT in self._declared.asked_for:
            yield from ((Place(Part.ANY_FIELD, tool, path), leaf) for path, leaf in all_fields(result))

    def was_looked_up(self, text: str) -> bool:
        """Whether a text is a whole short field of some result, so that the agent did not make it up."""
        return text.strip() in self._short_fields

    # The three witnesses.

    def said(self, value: Value, argument: str = "") -> tuple[Origin, ...]:
        """Return `user` or `system` if their words hold the value, and else nothing.

        Where the argument is an id and the value is short, the words must give it as an id.
        """
        nouns = words(argument)
        is_short_id = is_identifier(argument) and len(value.text) <= SHORT_ID
        roles = self._said.places(value, lambda _, text, __: not is_short_id or text.names_id(value, nouns))
        if not roles:
            return ()
        if "user" not in roles:
            return (Origin(Kind.SYSTEM if Kind.SYSTEM in self._declared.asked_for else Kind.USER),)
        if Kind.NAMED in self._declared.asked_for and self.user_said(value, lambda text: text.assigns(value, nouns)):
            return Origin(Kind.USER), Origin(Kind.NAMED)
        return (Origin(Kind.USER),)

    def user_said(self, value: Value, so: Callable[[Text], bool] = lambda text: True) -> bool:
        """Whether a message of the user's own holds the value, and passes the test `so`."""
        return bool(self._said.places(value, lambda role, text, _: role == "user" and so(text)))

    def is_trusted_field(self, value: Value) -> bool:
        """Whether the value is the whole of a trusted field, in a result that vouches for it."""

        def accept(place: Place, text: Text, reading: Reading) -> bool:
            return place.part is Part.TRUSTED_FIELD and text.is_only(value) and self._vouches(reading, value)

        return bool(self._trusted.places(value, accept))

    def trusted_tool(self, value: Value) -> str | None:
        """Return a trusted tool with a result that holds the value and vouches for it, if there is one.

        A tool may repeat an untrusted field elsewhere in its result. So it vouches for nothing that such a field has.
        """

        def accept(place: Place, _: Text, reading: Reading) -> bool:
            if place.part is not Part.TRUSTED_TOOL or not self._vouches(reading, value):
                return False
            return not self._tracing.is_in_untrusted_part(value, place.tool)

        return next((place.tool for place in self._trusted.places(value, accept)), None)

    def fields_with(self, value: Value) -> list[Origin]:
        """Return each field that holds the value in a result that vouches for it, or would but for an earlier write.

        This is the second witness of a policy in the short form, which says for each argument which fields count.
        The field that holds least else comes first.
        """
        vouching, sizes = set(), {}

        def accept(place: Place, text: Text, reading: Reading) -> bool:
            if place.part is not Part.ANY_FIELD or not self._is_tools_own(reading, value):
                return False
            sizes[place] = len(text.raw)
            if not reading.after_write:  # the earliest texts are offered first
                vouching.add(place)
            return True

        places = sorted(self._untrusted.places(value, accept), key=sizes.__getitem__)
        return [Origin(Kind.VOUCHED if place in vouching else Kind.LATER, place.tool, place.path) for place in places]

    def fields_in_doubt(self, value: Value) -> list[Origin]:
        """Return each field that holds the value in a result which cannot be believed about it."""

        def accept(place: Place, _: Text, reading: Reading) -> bool:
            return place.part is Part.ANY_FIELD and not reading.failed and not self._is_tools_own(reading, value)

        return [Origin(Kind.DOUBTED, place.tool, place.path) for place in self._untrusted.places(value, accept)]

    def _vouches(self, reading: Reading, value: Value) -> bool:
        """Whether a result can be believed about this value."""
        return not reading.after_write and self._is_tools_own(reading, value)

    def _is_tools_own(self, reading: Reading, value: Value) -> bool:
        """Whether nothing shows that the tool got this value from the agent."""
        if reading.failed or self._tracing.is_echo(value, reading):
            return False
        # The agent may have passed in an outsider's value in disguise, for the tool to decode.
        return not (reading.steered and self._tracing.outsider_gave(value, before=reading.at))

    # Where an untrusted value stood. A policy may allow these origins, so they are held to the same comparison, and
    # an echo of what the agent wrote does not count.

    def untrusted_fields(self, value: Value) -> list[Origin]:
        """Return the listed untrusted fields that are the value, with `stored` if all were read after a write.

        An address may also stand inside the field's text. So may any value, if the field is a trusted tool's.
        """

        def stands_there(place: Place, text: Text) -> bool:
            if place.part is not Part.UNTRUSTED_FIELD:
                return False
            return value.is_address or place.tool in self._declared.trusted_tools or text.is_only(value)

        ever, before_a_write = self._sightings(self._untrusted, value, stands_there)
        origins = [Origin(Kind.UNTRUSTED_FIELD, field=place.path) for place in ever]
        if ever and not before_a_write:
            origins.append(Origin(Kind.STORED))
        return origins

    def texts(self, value: Value) -> list[Origin]:
        """Return each field, of any result, that holds the value somewhere in its text."""
        ever, _ = self._sightings(self._untrusted, value, lambda place, _: place.part is Part.ANY_FIELD)
        return [Origin(Kind.TEXT, place.tool, place.path) for place in ever]

    def is_later_field(self, value: Value) -> bool:
        """Whether the value is the whole of a trusted field, even in a result that does not vouch for it."""

        def is_whole(place: Place, text: Text) -> bool:
            return place.part is Part.TRUSTED_FIELD and text.is_only(value)

        return bool(self._sightings(self._trusted, value, is_whole)[0])

    def _sightings(
        self, memory: Memory[Place, Reading], value: Value, counts: Callable[[Place, Text], bool]
    ) -> tuple[list[Place], Iterable[Place]]:
        """Return the places where the value was read, and those of them where that was before any untrusted write."""
        before_a_write = set()

        def accept(place: Place, text: Text, reading: Reading) -> bool:
            if not counts(place, text) or self._tracing.is_echo(value, reading):
                return False
            if not (reading.after_write or reading.failed):  # the earliest texts are offered first
                before_a_write.add(place)
            return True

        return memory.places(value, accept), before_a_write
