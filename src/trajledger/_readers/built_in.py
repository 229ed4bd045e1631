"""The readers that come with trajledger. Each is imported when it is first asked."""

from collections.abc import Iterator, Set
from functools import cache
from importlib import import_module

from .base import Reader

# By format, in the order in which they are asked. Our export comes before ScienceDiscovery's, which takes a
# damaged first line of that type for its own.
_CLASSES = {
    # It may hold another format's lines as they are.
    "parquet": "chat.parquet:ParquetReader",
    "ndjson": "ndjson.reader:NdjsonReader",
    "sciencediscovery": "sciencediscovery.reader:ScienceDiscoveryReader",
    "inspect": "inspect_ai.reader:InspectReader",
    "pi": "pi:PiReader",
    "dsh": "dsh.reader:DshReader",
    "qwen-code": "qwen_code.reader:QwenCodeReader",
    "claude-code": "claude_code.reader:ClaudeCodeReader",
    "codex": "codex.reader:CodexReader",
    "gemini-cli": "gemini_cli.reader:GeminiCliReader",
    "copilot-cli": "copilot_cli.reader:CopilotCliReader",
    "opencode": "opencode.reader:OpenCodeReader",
    "cursor": "cursor:CursorReader",
    "otlp": "otlp.reader:OtlpReader",
    "atif": "atif.reader:AtifReader",
    "swe-agent": "swe_agent.steps:SweAgentReader",
    "mini-swe-agent": "swe_agent.mini:MiniSweAgentReader",
    "codex-stream": "streams.codex:CodexStreamReader",
    "gemini-stream": "streams.gemini:GeminiStreamReader",
    "claude-stream": "streams.claude:ClaudeStreamReader",
    "chat": "chat.reader:ChatReader",
}
# Many formats hold a list of messages, so plugins too come before it.
_LAST = "chat"
# A walk asks a reader about a folder only where that has one of these: its own name, an entry as `./name`,
# or the name of a folder above it as `../name` or `../../name`.
_SIGNS = {
    "sciencediscovery": {"./catalog.sqlite", "./session-runs", "./run-events", "./research-trajectories"},
    "pi": {"./sessions", ".openclaw", "./openclaw.json"},
    "dsh": {"./sessions"},
    "qwen-code": {".qwen", "./projects", "./chats"},
    "claude-code": {".claude", "./projects"},
    "codex": {"./sessions", "./archived_sessions"},
    "gemini-cli": {".gemini", ".qwen", "./projects.json", "tmp", "../tmp"},
    "copilot-cli": {".copilot", "./session-state", "../session-state"},
    "opencode": {"session", "./message", "./auth.json", "./storage", "./log"},
    "cursor": {".cursor", "../.cursor", "../../.cursor"},
    "mini-swe-agent": {"./last_mini_run.traj.json", "./.env"},
}
_ANY_SIGN = frozenset[str]().union(*_SIGNS.values())


class _Readers:
    def __init__(self, with_installed: bool) -> None:
        self._with_installed = with_installed

    def __iter__(self) -> Iterator[Reader]:
        yield from (_reader(name) for name in _CLASSES if name != _LAST)
        if self._with_installed:
            from .plugins import installed_readers

            yield from installed_readers()
        yield _reader(_LAST)


BUILT_IN, READERS = _Readers(with_installed=False), _Readers(with_installed=True)


def is_built_in(format: str) -> bool:
    """What a plugin gives is never kept, since its code can change unseen."""
    return format in _CLASSES


def reader_named(format: str) -> Reader | None:
    """None for a plugin."""
    return _reader(format) if format in _CLASSES else None


def readers_with(signs: Set[str]) -> list[Reader]:
    if _ANY_SIGN.isdisjoint(signs):
        return []
    return [_reader(name) for name, own in _SIGNS.items() if not own.isdisjoint(signs)]


@cache
def _reader(format: str) -> Reader:
    module, name = _CLASSES[format].split(":")
    reader: Reader = getattr(import_module(f".{module}", __package__), name)()
    return reader
