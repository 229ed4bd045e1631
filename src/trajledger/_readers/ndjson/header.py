"""The first line of an export."""

import re
from pathlib import Path
from typing import Any

import msgspec

from ..._errors import TrajledgerError
from ..._model.entities import MAIN_AGENT
from ..._model.json_text import UnreadableJson, decode
from ..._model.text import preview
from ..base import Listing
from .wire import FORMAT, VERSION, Header, Time

_START = re.compile(rb'\s*\{\s*"type"\s*:\s*"trajectory"\s*,\s*"format"\s*:\s*"%b"' % FORMAT.encode())


class _Label(msgspec.Struct):
    """What every version has."""

    type: Any = None
    format: Any = None
    version: Any = None
    session: Any = None
    agents: msgspec.Raw = msgspec.Raw(b"[]")


class _Agent(msgspec.Struct):
    title: str | None = None
    created: Time | None = None


_LABEL, _HEADER = msgspec.json.Decoder(_Label), msgspec.json.Decoder(Header)
_AGENTS = msgspec.json.Decoder(list[_Agent])


def label_in(line: bytes, name: str) -> _Label | None:
    """None where this is not an export of ours."""
    try:
        label = decode(line, _LABEL)
    except (UnreadableJson, msgspec.ValidationError) as error:
        if _START.match(line):
            raise _damaged(name, f"it is {error}") from None
        return None
    if (label.type, label.format) != ("trajectory", FORMAT):
        return None
    if isinstance(label.version, int) and label.version > VERSION:
        raise TrajledgerError(
            f"{name} is a trajledger export of version {label.version}, and this trajledger reads up to "
            f"version {VERSION}. Upgrade trajledger."
        )
    if label.version != VERSION or not isinstance(label.session, str):
        raise _damaged(name, "it lacks a version or a session id")
    return label


def listing_of(path: Path, label: _Label) -> Listing:
    try:
        main = next(iter(decode(bytes(label.agents), _AGENTS)), _Agent())
    except (UnreadableJson, msgspec.ValidationError) as error:
        raise _damaged(str(path), preview(str(error))) from None
    return Listing(path=path, id=label.session, created=main.created, title=main.title)


def read_header(line: bytes, name: str) -> Header:
    if label_in(line, name) is None:
        raise _damaged(name, "it is missing")
    try:
        header = decode(line, _HEADER)
    except (UnreadableJson, msgspec.ValidationError) as error:
        raise _damaged(name, preview(str(error))) from None
    if [(agent.id, agent.parent) for agent in header.agents[:1]] != [(MAIN_AGENT, None)]:
        raise _damaged(name, "it does not start with the main agent")
    known = {MAIN_AGENT}
    for agent in header.agents[1:]:
        if agent.id in known or agent.parent not in known:
            raise _damaged(name, f"agent {preview(agent.id)} is listed twice, or before its parent")
        known.add(agent.id)
    return header


def _damaged(name: str, cause: str) -> TrajledgerError:
    return TrajledgerError(
        f"{name} is a trajledger export whose first line, the index, is cut short or damaged ({cause}). "
        "Export it again."
    )
