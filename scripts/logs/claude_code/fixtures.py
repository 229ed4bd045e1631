"""The files of fixtures/claude-code/, with each case's figures as they were tallied in writing."""

import json

from ..writer import Files
from . import cases
from .story import story

PROJECT = "projects/-home-dev-teashop"

_CASES = (
    story,
    cases.split_lines,
    cases.no_stop_reasons,
    cases.inline_agents,
    cases.flat_agents,
    cases.nested_agents,
    cases.side_question,
    cases.branched,
    cases.rewinds,
    cases.compactions,
    cases.steered,
    cases.oddities,
    cases.damaged,
)


def fixture_files() -> Files:
    files: Files = {}
    listed = []
    for write in _CASES:
        name, session = write.__name__.replace("_", "-"), write()
        # The story lies in a whole home.
        folder = f"{name}/{PROJECT}" if write is story else name
        files |= {f"{folder}/{path}": content for path, content in session.files().items()}
        listed.append(
            {
                "name": name,
                "open": name if session.others else f"{name}/{session.id}.jsonl",
                "why": write.__doc__,
                "totals": session.main.totals(),
                "subtools": 0,
                "turns": session.main.tally["turns"],
                "problems": 2 if write is cases.damaged else 0,
                "complete": write is not cases.damaged,
            }
        )
    return files | {"cases.json": json.dumps(listed, indent=2).encode() + b"\n"}
