"""What is no file yet is written to a private one: a pipe, a file object, bytes, an upload or messages."""

import io
import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import msgspec

from .._errors import OptionError, TrajledgerError
from .lines import open_bytes
from .paths import JSON_START, expanded, is_path, resolved
from .scratch import ScratchFolder, inner_path

_Bytes = bytes | bytearray | memoryview
_READ_BYTES = 2**20
# What gives the messages of a run's result, in the OpenAI Agents SDK and Pydantic AI.
_OF_RUN = ("to_input_list", "all_messages")


class _Readable(Protocol):
    def read(self, size: int, /) -> Any: ...


class _Upload(Protocol):
    @property
    def value(self) -> Any: ...


class _Model(Protocol):
    def model_dump(self) -> Any: ...


class _AgentsRun(Protocol):
    def to_input_list(self) -> Any: ...


class _PydanticRun(Protocol):
    def all_messages(self) -> Any: ...


Data = _Bytes | _Readable | _Upload | _Model | _AgentsRun | _PydanticRun | Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class Spooled:
    folder: ScratchFolder
    path: Path
    # What to call it, since its path tells the user nothing.
    label: str

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except TrajledgerError as error:
            raise type(error)(str(error).replace(str(self.path), self.label)) from None


def is_stream(given: object) -> bool:
    if isinstance(given, str) and given == "-":
        return True
    with suppress(OSError):
        return is_path(given) and stat.S_ISFIFO(Path(expanded(given)).stat().st_mode)
    return False


def is_content(given: object) -> bool:
    """Whether it is a log itself, and not where one is, or a list of such places."""
    if isinstance(given, str | os.PathLike):
        return is_stream(given) or (isinstance(given, str) and JSON_START.match(given) is not None)
    if isinstance(given, list | tuple):
        return any(not isinstance(first, str | os.PathLike) and is_content(first) for first in given[:1])
    marks = ("read", "value", "contents", "model_dump", "to_input_item", *_OF_RUN)
    return isinstance(given, _Bytes | Mapping) or any(hasattr(given, each) for each in marks)


def is_whole_log(given: object) -> bool:
    """Content that cannot be one message of a list."""
    return isinstance(given, _Bytes) or any(callable(getattr(given, it, None)) for it in ("read", *_OF_RUN))


def is_list_of_logs(given: object) -> bool:
    return isinstance(given, list | tuple) and any(map(is_whole_log, given[:1]))


def on_disk(given: Any) -> Path | Spooled:
    if is_list_of_logs(given):
        raise OptionError("Pass one log, or read several with tl.scan.")
    if is_stream(given):
        return _piped(given)
    if is_path(given):
        return resolved(given)
    if isinstance(given, str) and JSON_START.match(given):
        given = given.encode(errors="surrogatepass")
    if isinstance(given, _Bytes):
        return spooled("The data", {"log": [given]})
    if callable(getattr(given, "read", None)):
        return _file_behind(given) or _read_from(given)
    given = next((getattr(given, it)() for it in _OF_RUN if callable(getattr(given, it, None))), given)
    if isinstance(given, list | tuple):
        # The Agents SDK's items are dataclasses, which would be written with their whole agent.
        given = [each.to_input_item() if hasattr(each, "to_input_item") else each for each in given]
    if (uploads := _uploads(given)) is not None:
        if not uploads:
            raise OptionError("There is nothing to open yet. Pass a message, or upload a file first.")
        return spooled("The upload", uploads)
    if isinstance(given, Mapping | list | tuple) or hasattr(given, "model_dump"):
        return spooled("The data", {"messages.json": [as_json(given)]})
    raise OptionError(
        f"Pass the path of a session log, its folder or an archive, or its content, not {given!r:.80}."
    )


def _read_from(file: Any) -> Spooled:
    name = name if isinstance(name := getattr(file, "name", None), str) else "log"
    copy = spooled("The file object", {Path(name).name: _chunks(file.read)})
    if not copy.path.stat().st_size:
        raise TrajledgerError("The file object is empty, or was read or written to its end. Call seek(0).")
    return copy


def _piped(path: Any) -> Spooled:
    if path != "-":
        with open_bytes(Path(expanded(path))) as pipe:
            return spooled(os.fspath(path), {"log": _chunks(pipe.read)})
    if sys.stdin is None or sys.stdin.isatty():
        raise OptionError("- stands for standard input, and nothing is piped to it.")
    return spooled("Standard input", {"log": _chunks(getattr(sys.stdin, "buffer", sys.stdin).read)})


def spooled(label: str, files: Mapping[str, Iterable[_Bytes]]) -> Spooled:
    folder = ScratchFolder("given", "")
    for name, content in files.items():
        with folder.writing(name) as file:
            file.writelines(content)
    return Spooled(folder, folder.path / inner_path(name) if len(files) == 1 else folder.path, label)


def _chunks(read: Callable[[int], Any]) -> Iterator[bytes]:
    try:
        while data := read(_READ_BYTES):
            yield data.encode(errors="surrogatepass") if isinstance(data, str) else data
    except (OSError, ValueError, EOFError, KeyError, TypeError) as error:
        cause = f"The file object cannot be read ({error})"
        raise TrajledgerError(f"{cause}. Pass its path, or open it with 'rb'.") from None


def _file_behind(file: Any) -> Path | None:
    """A file that was only opened is read in place, with the sub-agents beside it."""
    with suppress(OSError, ValueError, AttributeError):
        if isinstance(file, io.BufferedReader | io.TextIOWrapper) and not file.writable() and not file.tell():
            path, status = Path(os.path.realpath(str(file.name))), os.fstat(file.fileno())
            return path if stat.S_ISREG(status.st_mode) and os.path.samestat(status, path.stat()) else None
    return None


def _uploads(given: Any) -> dict[str, list[_Bytes]] | None:
    """The files of ipywidgets' FileUpload or marimo's ui.file: the widget, its value, or one file of that."""
    value = given if isinstance(given, Mapping) else getattr(given, "value", given)
    files = [_uploaded(value)]
    if files == [None] and isinstance(value, list | tuple):
        files = [_uploaded(each) for each in value]
    # ipywidgets 7 has them by name.
    elif files == [None] and isinstance(value, Mapping):
        files = [
            _uploaded({**it, "name": name}) if isinstance(it, dict) else None for name, it in value.items()
        ]
    if None in files:
        return None
    uploads: dict[str, list[_Bytes]] = {}
    for number, (name, content) in enumerate(filter(None, files)):
        uploads[f"{number}/{name}" if name in uploads else name] = [content]
    return uploads


def _uploaded(file: Any) -> tuple[str, _Bytes] | None:
    if isinstance(file, Mapping):
        name, content = file.get("name"), file.get("content")
    else:
        name, content = getattr(file, "name", None), getattr(file, "contents", None)
    return (name, content) if isinstance(name, str) and isinstance(content, _Bytes) else None


def as_json(value: object, others: Callable[[Any], Any] | None = None) -> bytes:
    """`others` gives what to write for a value of no known kind."""
    plain = partial(_plain, others)
    try:
        with suppress(UnicodeEncodeError):
            return msgspec.json.encode(value, enc_hook=plain)
        # Half a surrogate pair is written as an escape, as a log has it.
        return json.dumps(msgspec.to_builtins(value, enc_hook=plain)).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise OptionError(f"The messages cannot be written as JSON: {error}.") from None


def _plain(others: Callable[[Any], Any] | None, value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if others:
        return others(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} is no dict, and has no model_dump")
