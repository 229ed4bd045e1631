"""The content store and the two databases."""

import hashlib
import json
import sqlite3
from contextlib import closing
from typing import Any

from ..writer import Files, Json

_RECORD = "application/vnd.sciencediscovery.record.v1+json"


def dumps(value: Any, *, sort_keys: bool = False) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys).encode()


def json_lines(rows: list[Json]) -> bytes:
    return b"".join(dumps(row) + b"\n" for row in rows)


def canonical(value: Any) -> Any:
    """With its keys in the order that a blob has them."""
    return json.loads(dumps(value, sort_keys=True))


def blob_path(ref: Json) -> str:
    return f"versioning/{ref['pool']}/blobs/sha256/{ref['digest'].removeprefix('sha256:')}"


class Store:
    def __init__(self) -> None:
        self.files: Files = {}
        self._history: list[tuple[str, str]] = []

    def record(self, kind: str, value: Any) -> Json:
        data = dumps({"schemaVersion": 1, "kind": kind, "value": value, "dependencies": []}, sort_keys=True)
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        ref = {"pool": "agent-state", "digest": digest, "size": len(data), "mediaType": _RECORD}
        self.files[blob_path(ref)] = data
        return ref

    def audited(self, value: Any) -> Json:
        """An MCP payload, in the older location."""
        data = dumps(value)
        name = hashlib.sha256(data).hexdigest()
        self.files[f"cas/sha256/{name[:2]}/{name}"] = data
        return {"hash": name, "size": len(data)}

    def point(self, name: str, ref: Json) -> None:
        self._history.append((name, dumps(ref).decode()))

    def refs(self) -> bytes:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("PRAGMA page_size = 512")
            db.execute("CREATE TABLE live_refs (name TEXT PRIMARY KEY, target TEXT NOT NULL)")
            db.execute("CREATE TABLE history_refs (id INTEGER PRIMARY KEY, name TEXT, target TEXT)")
            db.execute("CREATE INDEX history_by_name ON history_refs (name, id)")
            db.executemany("INSERT OR REPLACE INTO live_refs VALUES (?, ?)", self._history)
            db.executemany("INSERT INTO history_refs (name, target) VALUES (?, ?)", self._history)
            db.commit()
            return db.serialize()


def catalog(state: Json) -> bytes:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("PRAGMA page_size = 512")
        db.execute("CREATE TABLE catalog_state (id INTEGER PRIMARY KEY, json TEXT NOT NULL)")
        db.execute("INSERT INTO catalog_state VALUES (1, ?)", (dumps(state).decode(),))
        db.commit()
        return db.serialize()
