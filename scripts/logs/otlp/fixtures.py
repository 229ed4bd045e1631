"""Writes fixtures/otlp/."""

import json
import random
from collections.abc import Iterator
from typing import NamedTuple

from ..writer import Files
from .dialects import ClientOnly, GenAI, Nested, OpenInference
from .script import Script
from .story import story
from .wire import Json, Span, as_lines, as_tempo, batch


class Case(NamedTuple):
    name: str
    why: str
    script: Script
    files: Files
    more: Json | None = None


def fixture_files() -> Files:
    files: Files = {}
    cases = []
    for name, why, script, own, more in _cases():
        files |= own
        figures = {
            "totals": script.totals,
            "subtools": 0,
            "turns": script.turns,
            "problems": 0,
            "complete": True,
        }
        cases.append(
            {"name": name, "open": next(iter(own)).split("/")[0], "why": why} | figures | (more or {})
        )
    return files | {"cases.json": (json.dumps(cases, indent=2) + "\n").encode()}


def _cases() -> Iterator[Case]:
    for name, why, script in (
        (
            "story",
            "Current conventions, a sub-agent, failures, and agents that repeat usage.",
            story(GenAI()),
        ),
        ("no-content", "Messages are opt-in.", story(GenAI(with_content=False))),
        ("openinference", "Each call in two spans, and tool spans without ids.", story(OpenInference())),
        ("log-records", "Messages as log records.", story(ClientOnly(in_logs=True), delegates=False)),
        ("span-events", "Messages as span events.", story(ClientOnly(in_logs=False), delegates=False)),
    ):
        yield Case(name, why, script, {f"{name}.jsonl": as_lines(script.spans)})

    script = story(Nested())
    yield Case(
        "tempo",
        "Each call in three spans, in Tempo's envelope.",
        script,
        {"tempo.json": as_tempo(script.spans)},
    )

    script = story(GenAI(with_content=False))
    document = json.dumps(batch(script.spans), indent=1).encode()
    yield Case("indented", "One indented document.", script, {"indented.json": document})

    torn = {"torn.jsonl": as_lines(script.spans) + b'{"resourceSpans":[{"scopeSp'}
    yield Case("torn", "A half-written last line.", script, torn, {"problems": 1, "complete": False})

    parts = {
        "rotated/traces-2026-10-01T09-00-08.000-size.jsonl": as_lines(script.spans[:7]),
        "rotated/traces.jsonl": as_lines(script.spans[7:]),
    }
    yield Case("rotated", "A trace that goes on in the next file.", script, parts)

    other = story(GenAI(with_content=False), "order-5120", 700, delegates=False)
    spans = [
        *script.spans,
        *other.spans,
        *script.spans[:4],
        Span("ab" * 16, "cd" * 8, None, "GET /health", 5, 9),
    ]
    random.Random(1).shuffle(spans)
    why = "Two sessions and a health check, shuffled, with spans that were sent twice."
    yield Case("shuffled", why, script, {"shuffled.jsonl": as_lines(spans)}, {"session": "order-4812"})
