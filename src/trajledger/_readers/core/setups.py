"""The prompt, tools and options in force at any point of one run of pages."""

from bisect import bisect_right
from dataclasses import replace
from sys import intern

from ..._model.payload import Setup
from .messages import Place, SetupChange

_NOT_LOADED = Setup(None, "not_loaded", (), "not_loaded")


class Setups:
    def __init__(self, from_top: bool) -> None:
        # From each place on: the setup, and the sections of its prompt.
        self._places = [Place(-1, 0)]
        self._states: list[tuple[Setup, dict[str, str]]] = [(Setup() if from_top else _NOT_LOADED, {})]

    def at(self, place: Place) -> Setup:
        """Once the message at `place` has had its effect. Where a log gives none, nothing is left to load."""
        return self._states[bisect_right(self._places, place) - 1][0] if self._places[1:] else Setup()

    def before(self, place: Place) -> Setup | None:
        """None for the first."""
        index = bisect_right(self._places, place) - 2
        return self._states[index][0] if index > 0 else None

    def change(self, place: Place, change: SetupChange) -> tuple[Setup, Setup]:
        """Gives the setup before and after."""
        before, sections = self._states[-1]
        setup = before
        if change.prompt is not None or (change.sections and setup.system_state != "not_loaded"):
            merged = (sections if change.prompt is None else {"": change.prompt}) | change.sections
            sections = {name: intern(text) for name, text in merged.items() if text}
            setup = replace(setup, system=intern("\n\n".join(sections.values())), system_state="recorded")
        is_patch = bool(change.tools_added or change.tools_removed) and setup.tools_state != "not_loaded"
        if change.tools is not None or is_patch:
            given = (*(setup.tools if change.tools is None else change.tools), *change.tools_added)
            tools = {tool.name: tool for tool in given if tool.name not in change.tools_removed}
            setup = replace(setup, tools=tuple(tools.values()), tools_state="recorded")
        if change.options is not None:
            setup = replace(setup, options=change.options, options_state="recorded")
        if setup != before:
            self._add(place, (setup, sections))
        return before, setup

    def go_back(self, place: Place, to: Place) -> None:
        if (state := self._states[bisect_right(self._places, to) - 1]) is not self._states[-1]:
            self._add(place, state)

    def _add(self, place: Place, state: tuple[Setup, dict[str, str]]) -> None:
        # In this order, as other threads look a state up by its place.
        self._states.append(state)
        self._places.append(place)
