"""The three places that hold sessions. Each gives a session as an export has it."""

import json
import os
import re
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..._errors import TrajledgerError
from ..._model.json_text import decode, parse_json, without_half_pairs
from ..._model.text import preview
from ..._storage.dependencies import Version, not_noting, version_of
from ..._storage.files import entries_of, is_inside, open_lines, plain_name, read_text
from ..._storage.sqlite import tables_of
from ..values import Json, fields, items, text
from .messages import time_of

# The database also holds credentials.
TABLES = ("session", "message", "part", "session_v2", "session_message", "session_part")
_SESSIONS = "SELECT id, parent_id, title, directory, version, time_created, time_updated FROM {} WHERE {}"
_ROWS = "SELECT session_id, CAST(data AS BLOB), {} FROM {}"
# All else that is read of a row.
_PLACES = {
    "message": "id, time_created", "part": "id, message_id",
    "session_message": "id, type, seq", "session_part": "message_id, ordinal",
}  # fmt: skip
_ID = re.compile(r"[\w-]{1,200}")
_MEMBER = re.compile(r'"(info|messages)"\s*:\s*(\[\s*)?')
_INFO: msgspec.json.Decoder[Any] = msgspec.json.Decoder(msgspec.defstruct("Export", [("info", Json)]))
_COMMA = re.compile(r"\s*,?\s*")
_LINKED = (
    "files of this session are symbolic links, which are not opened since they could lead to credentials: "
    "pass the folder that they lead to"
)


class Saved(NamedTuple):
    info: Json
    # Those of 1.x have an `info` and `parts`. Those of 2.x are flat, and have a `type`.
    messages: list[Any]
    faults: list[str]
    is_cut: bool = False


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path

    def is_known(self) -> bool:
        with self._open():
            return bool(self._session_tables)

    def sessions(self) -> list[Json]:
        with self._open():
            return [info for _, info in self._infos("1")]

    def has(self, session: str) -> bool:
        with self._open():
            return bool(self._infos("id = ?", session))

    def checksums(self) -> dict[str, int]:
        """Of each session with its sub-agents. It reads every row, and parses none."""
        own, below = defaultdict[str, int](int), defaultdict[str, list[str]](list)
        with self._open():
            for table, info in self._infos("1"):
                own[info["id"]] = zlib.crc32(repr((table, info)).encode())
                below[info["parentID"]].append(info["id"])
            names = list(own)
            for table in self._tables & _PLACES.keys():
                for name, data, *place in self._connection.execute(_ROWS.format(_PLACES[table], table)):
                    own[name] += zlib.crc32(data or b"", zlib.crc32(repr(place).encode()))
        return {
            name: sum(map(own.__getitem__, _with_descendants([name], below.__getitem__, str)))
            for name in names
        }

    def family(self, session: str) -> list[Saved]:
        with self._open():
            found = _with_descendants(
                self._infos("id = ?", session),
                lambda each: self._infos("parent_id = ?", each[1]["id"]),
                lambda each: each[1]["id"],
            )
            return [self._saved(*each) for each in found]

    @contextmanager
    def _open(self) -> Iterator[None]:
        try:
            with tables_of(self.path, TABLES) as (self._connection, self._tables):
                schemas = {"session": {"message", "part"}, "session_v2": {"session_message"}}
                self._session_tables = [t for t, more in schemas.items() if {t, *more} <= self._tables]
                yield
        except (sqlite3.Error, UnicodeError) as error:
            raise TrajledgerError(f"{self.path} is a database that cannot be read: {error}.") from None

    def _infos(self, condition: str, *values: str) -> list[tuple[str, Json]]:
        """Each with its table. An upgrade leaves the old copy of a session, so the newer table wins."""
        found = {}
        for table in self._session_tables:
            for row in self._connection.execute(_SESSIONS.format(table, condition), values):
                info = dict(zip(("id", "parentID", "title", "directory", "version"), row, strict=False))
                found[row[0]] = table, info | {"time": {"created": row[-2], "updated": row[-1]}}
        return [each for name, each in found.items() if isinstance(name, str)]

    def _saved(self, table: str, info: Json) -> Saved:
        saved, parts = Saved(info, [], []), defaultdict[str, list[Json]](list)

        def rows(table: str, order: str) -> Iterator[tuple[str, str, Json]]:
            query = f"{_ROWS.format(_PLACES[table], table)} WHERE session_id = ? ORDER BY {order}"
            for _, data, name, other, *_ in self._connection.execute(query, [info["id"]]):
                if isinstance(value := parse_json(data or b""), dict):
                    yield str(name), str(other), value
                else:
                    shown = preview(str(name))
                    saved.faults.append(f"the row {shown} of the table {table} is no JSON object")

        if table == "session":
            for name, message, part in rows("part", "id"):
                part["id"] = name
                parts[message].append(part)
            for name, _, said in rows("message", "time_created, id"):
                said["id"] = name
                saved.messages.append({"info": said, "parts": parts[name]})
            return saved
        if "session_part" in self._tables:
            for name, _, part in rows("session_part", "message_id, ordinal"):
                parts[name].append(part)
        for name, kind, said in rows("session_message", "seq"):
            if name in parts:
                said["content"] = parts[name] + items(said, "content")
            saved.messages.append({"id": name, "type": kind} | said)
        return saved


class Tree:
    """The folder `storage`, with one file for each session, message and part."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def is_known(self) -> bool:
        return os.path.isdir(self.path / "message") and any(self.path.glob("session/*/ses_*.json*"))  # noqa: PTH112

    def sessions(self) -> list[Json]:
        return [_info_in(file) for file in self._index()[0].values()]

    def has(self, session: str) -> bool:
        return session in self._index()[0]

    def family(self, session: str) -> list[Saved]:
        files, children = self._index()
        names = _with_descendants([session] * (session in files), lambda name: children.get(name, []), str)
        return [self._saved(files[name]) for name in names]

    def _index(self) -> tuple[dict[str, Path], dict[str | None, list[str]]]:
        projects = [Path(each) for each in self._entries(self.path / "session") if not each.is_symlink()]
        return _index_of(tuple((project, version_of(bytes(project))) for project in projects))

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        found = entries_of(folder) if is_inside(folder, self.path) else []
        return [entry for entry in found if not entry.name.startswith(".")]

    def _saved(self, own: Path) -> Saved:
        saved = Saved(info := _info_in(own), [], [_LINKED] * own.is_symlink())

        def objects(kind: str, owner: str) -> Iterator[Json]:
            if not _ID.fullmatch(owner):
                return
            if not (files := self._entries(folder := self.path / kind / owner)):
                saved.faults.extend([_LINKED] * (not is_inside(folder, self.path)))
            for file in files:
                if not (name := id_in(file.name)):
                    continue
                if file.is_symlink():
                    saved.faults.append(_LINKED)
                elif value := _object_in(Path(file)):
                    yield value | {"id": name}
                else:
                    saved.faults.append(f"{kind}/{owner}/{preview(file.name)} is no JSON object")

        # The clock in ids has wrapped around.
        for said in sorted(objects("message", info["id"]), key=lambda said: time_of(said, "created") or 0):
            saved.messages.append({"info": said, "parts": list(objects("part", said["id"]))})
        return saved


@lru_cache(maxsize=4)
def _index_of(
    projects: tuple[tuple[Path, Version], ...],
) -> tuple[dict[str, Path], dict[str | None, list[str]]]:
    """Each session's file, and its children. Only their own files name them, so a scan looks once."""
    files, children = {}, defaultdict[str | None, list[str]](list)
    with not_noting():
        for entry in (entry for project, _ in projects for entry in entries_of(project)):
            if (name := id_in(entry.name)) and name not in files:
                files[name] = Path(entry)
                children[text(_info_in(files[name]), "parentID")].append(name)
    return files, dict(children)


def id_in(file_name: str) -> str | None:
    name = plain_name(file_name)
    return name.removesuffix(".json") if name.endswith(".json") else None


def _info_in(file: Path) -> Json:
    """A session whose own file is damaged still has its messages."""
    return ({} if file.is_symlink() else _object_in(file)) | {"id": id_in(file.name)}


def _object_in(file: Path) -> Json:
    with suppress(TrajledgerError):
        return fields(parse_json(read_text(file)))
    return {}


class Export:
    """One session, without its sub-agents."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def sessions(self) -> list[Json]:
        with suppress(ValueError, msgspec.MsgspecError):
            info = decode(self._content(), _INFO).info
            return [info] * _is_session(info)
        return [each.info for each in self.family("")]

    def has(self, session: str) -> bool:
        return False

    def family(self, session: str) -> list[Saved]:
        is_cut = not isinstance(whole := parse_json(data := self._content()), dict)
        whole = _whole_values(data) if is_cut else whole
        faults = ["the export is cut short, or damaged: only the messages before that are read"] * is_cut
        saved = Saved(fields(whole, "info"), items(whole, "messages"), faults, is_cut)
        return [saved] * _is_session(saved.info)

    def _content(self) -> bytes:
        """The command may have printed a line before it."""
        data = open_lines(self.path).content()
        return data[max(0, data.find(b"{")) :]


def _is_session(info: Json) -> bool:
    """A scrubber may have taken its id for a secret."""
    name = text(info, "id") or ""
    return name.startswith("ses_") or bool(name and text(info, "projectID"))


def _whole_values(data: bytes) -> Json:
    document, found = without_half_pairs(data).decode(errors="replace"), Json(messages=[])
    value_at, position = json.JSONDecoder(parse_constant=lambda _: None).raw_decode, 0
    with suppress(ValueError, RecursionError):
        while member := _MEMBER.search(document, position):
            position = member.end()
            while member[1] == "messages" and (comma := _COMMA.match(document, position)):
                message, position = value_at(document, comma.end())
                found["messages"].append(message)
            found["info"], position = value_at(document, position)
    return found


def _with_descendants(
    top: list[Any], below: Callable[[Any], list[Any]], id_of: Callable[[Any], str]
) -> list[Any]:
    """Parents first. A cycle ends."""
    seen = set(map(id_of, top))
    for parent in top:
        top += (children := [child for child in below(parent) if id_of(child) not in seen])
        seen.update(map(id_of, children))
    return top


Store = Database | Tree | Export
