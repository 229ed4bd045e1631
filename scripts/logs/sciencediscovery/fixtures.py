"""The files under fixtures/sciencediscovery/, and what a reader should make of them."""

import json

from ..writer import Files, Json
from . import stories
from .session import Session
from .store import blob_path


def fixture_files() -> Files:
    current, legacy = stories.current(), stories.legacy()
    short, response = stories.short()
    old, intact, lines = legacy.folder(), short.folder(), short.export().splitlines(keepends=True)
    old[max(name for name in old if name.endswith("main.jsonl"))] += b'{"createdAt":"2026-'
    lost = {name: data for name, data in intact.items() if name != blob_path(response)}
    altered = intact | {blob_path(response): intact[blob_path(response)].replace(b"Fourteen", b"Thirteen")}
    exports = {
        "session": current.export(),
        "legacy": legacy.export(),
        "cut": b"".join(lines[:-3]) + lines[-3][:200],
        "wrong-count": b"".join(lines[:-1]) + lines[-1].replace(b'"entries":', b'"entries":1'),
    }
    folders = {"session": current.folder(), "legacy": old, "lost-blob": lost, "bad-hash": altered}
    cases = [
        _case("session/export.ndjson", "overlapping sub-agents, a retry, MCP, a failed run", current, 1),
        _case("session/data", "the same session as a data folder", current, 1),
        _case("legacy/export.ndjson", "an array run, segments and a journal", legacy, 2),
        _case("legacy/data", "the same session as a data folder, with torn lines", legacy, 3),
        _case("cut/export.ndjson", "cut inside the last response", short, 2, complete=False),
        _case("wrong-count/export.ndjson", "the end marker counts too many", short, 1, complete=False),
        _case("lost-blob/data", "the last response's blob is missing", short, 1),
        _case("bad-hash/data", "the last response's blob was altered", short, 1),
    ]
    files = {f"{name}/export.ndjson": content for name, content in exports.items()}
    files |= {
        f"{name}/data/{path}": data for name, folder in folders.items() for path, data in folder.items()
    }
    files["cases.json"] = (json.dumps(cases, indent=2) + "\n").encode()
    return files


def _case(path: str, why: str, session: Session, problems: int, complete: bool = True) -> Json:
    figures = {"totals": session.tally.totals(), "problems": problems, "complete": complete}
    return {"open": path, "why": why, "session": session.id, **figures}
