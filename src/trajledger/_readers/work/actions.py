"""A call's action, and what it acts on."""

import re
import shlex
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..._model.entities import Action
from ..._model.json_text import json_text, parse_json
from ..values import at, text

# No path is longer. A longer command is a script, which `session.text` has whole.
TARGET_CHARS = 4096
PATCH_START = "*** Begin Patch"

# Each is matched against a whole name, in lower case and without separators.
_NAMES: dict[Action, str] = {
    "shell": "(?:run|exec|execute|local)?(?:bash|shell|terminal|powershell)(?:command|cmd|session|tool)?"
    "|(?:run|exec|execute)(?:command|code|python|ipythoncell)|exec|python|commandexecution",
    "read": "(?:read|view|open)(?:text|media)?(?:file|image)?|notebookread|cat"
    "|goto|scroll(?:up|down)|filemap",
    "edit": "(?:multi|notebook|file|text|strreplace|strreplacebased)?edit(?:file|or|tool)?"
    "|applypatch|filechange|(?:write|create|delete)(?:to)?(?:file)?|(?:str|search)?replace(?:infile)?|insert",
    "search": "(?:rip)?grep(?:search|files)?|rg|glob|ls|lsp|list(?:dir|directory|files)|find(?:file)?"
    "|(?:codebase|file|semantic)?search(?:dir|files?|filecontent)?",
    "web": "(?:google)?web(?:fetch|search)|fetch(?:url)?|(?:web)?browser.*",
    "agent": "task|workflow|delegate|(?:spawn|invoke)?(?:sub)?agent(?:fork)?",
    "plan": "todo(?:write|read)|writetodos|updateplan|task(?:create|update|list|get|tracker)"
    "|createplan|enterplanmode|updatetopic",
    # It lasts until a person answers.
    "ask": "ask(?:user|human|question|userquestion|followupquestion)|question|exitplanmode"
    "|requestuserinput(?:async)?|requestpermissions|.*submitplan",
    # It collects from a process or an agent that runs in the background.
    "wait": "a?wait|awaitshell|sleep|(?:wait|read)agent|(?:task|job|bash)output|readbash|writestdin"
    "|readbackgroundoutput|listbackgroundprocesses|.*waitfor(?:feedback|user)",
    # It ends a run, and may get no result.
    "finish": "finish|submit|done|final(?:answer|result)|attemptcompletion"
    "|(?:mark)?taskcomplete|completetask",
}
# A tool with one of these names may act on anything, and counts only if it is given a target.
_GENERIC = ("read", "view", "open", "write", "create", "delete", "replace", "insert", "find", "goto")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
# As mini-swe-agent ends a run.
_HANDS_IN = re.compile(
    r"""\s*(?:cd \S+ && )?echo ["']?(?:COMPLETE_TASK_AND_SUBMIT|MINI_SWE_AGENT)_FINAL_OUTPUT"""
)
_RUNS_PATCH = re.compile(r"(?:cd \S+ && )?apply_?patch\b")


class _Arguments(Struct, gc=False):
    """Whole files among the others are never decoded."""

    command: Any = None
    file_path: Any = None
    path: Any = None
    pattern: Any = None
    cmd: Any = None
    keystrokes: Any = None
    code: Any = None
    camel_path: Any = msgspec.field(default=None, name="filePath")
    notebook_path: Any = None
    absolute_path: Any = None
    target_file: Any = None
    filename: Any = None
    dir_path: Any = None
    search_term: Any = None
    file_name: Any = None
    glob_pattern: Any = None
    query: Any = None
    url: Any = None
    old_string: Raw = Raw()
    old_str: Raw = Raw()


_DECODER = msgspec.json.Decoder(_Arguments)
PATHS = ("file_path", "path", "filePath", "notebook_path", "absolute_path", "target_file", "filename")
_PATH = attrgetter(*(name.replace("filePath", "camel_path") for name in PATHS))
_TARGETS = {
    "shell": attrgetter("command", "cmd", "keystrokes", "code"),
    "read": _PATH,
    "edit": _PATH,
    "search": attrgetter(
        "pattern", "glob_pattern", "query", "search_term", "file_name", "path", "dir_path", "camel_path"
    ),
    "web": attrgetter("url", "query", "search_term"),
    "other": attrgetter("url", "file_path", "path", "camel_path"),
}


def action_and_target(name: str | None, arguments: str | None) -> tuple[Action, str | None]:
    action, needs_target = _named(name)
    if action not in _TARGETS or not arguments:
        return "other" if needs_target else action, None
    try:
        given = _DECODER.decode(arguments)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return _of_free_text(action, arguments, needs_target)
    # Copilot CLI keeps its plan in a table.
    if name == "sql" and "todo" in str(given.query):
        return "plan", None
    if action == "other" and not needs_target:
        action = _by_shape(given)
    elif action == "edit" and given.command == "view":
        action = "read"
    target = next(filter(None, _TARGETS[action](given)), None)
    if action == "shell" and type(target) is list:
        target = command_line(target)
    if type(target) is not str:
        if action == "edit" and (path := _patched_file(arguments)):
            return action, path
        return "other" if needs_target else action, None
    if action == "shell" and PATCH_START in target and _RUNS_PATCH.match(target):
        return "edit", _patched_file(arguments)
    if action == "shell" and "_FINAL_OUTPUT" in target and _HANDS_IN.match(target):
        action = "finish"
    return action, target if len(target) <= TARGET_CHARS else f"{target[: TARGET_CHARS - 1]}…"


def patch_in(value: Any) -> str | None:
    """In the form of Codex's `apply_patch`: the arguments themselves, or one of them."""
    values = value.values() if isinstance(value, dict) else [value]
    texts = (t for each in values for t in (each if isinstance(each, list) else [each]))
    return next((t[t.index(PATCH_START) :] for t in texts if isinstance(t, str) and PATCH_START in t), None)


@lru_cache(maxsize=1024)
def _named(name: str | None) -> tuple[Action, bool]:
    """And whether it needs a target. The tools of an MCP server do, as it may call anything `task`."""
    server, _, own = (name or "")[-200:].rpartition("__")
    own = re.sub(r"[\W_]", "", own.casefold())
    action: Action = next((action for action, names in _NAMES.items() if re.fullmatch(names, own)), "other")
    return action, (bool(server) and own != "askuserquestion") or own in _GENERIC


def _by_shape(given: _Arguments) -> Action:
    if any(_PATH(given)):
        return "edit" if given.old_string or given.old_str else "other"
    return "shell" if given.command or given.cmd else "other"


def _of_free_text(action: Action, arguments: str, needs_target: bool) -> tuple[Action, str | None]:
    if action == "edit" and (path := _patched_file(arguments)):
        return action, path
    if arguments.lstrip().startswith("{") or action in ("edit", "other"):
        # It is broken JSON, or nothing tells what it stands for.
        return "other" if needs_target else action, None
    return action_and_target("web_search" if action == "web" else action, _as_object(action, arguments))


def _as_object(action: Action, given: str) -> str:
    value = parse_json(given)
    name = {"shell": "command", "read": "path"}.get(action, "query")
    return json_text({name: value if isinstance(value, str | list) else given})


def command_line(words: list[Any]) -> str | None:
    match words:
        case [str(), "-c" | "-lc", str(line)]:
            return line
    return shlex.join(words) if all(type(word) is str for word in words) else None


def _patched_file(arguments: str) -> str | None:
    """The first. Codex may also log a patch as its changes by path."""
    value = parse_json(arguments)
    if found := _PATCHED_FILE.search(patch_in(value) or ""):
        return found[1].strip()[:TARGET_CHARS]
    return next(iter(changes_by_path(value)), None)


def changes_by_path(value: Any) -> dict[str, Any]:
    """Codex's account of a patch that it applied, as an object or a list."""
    value = value.get("changes", value) if isinstance(value, dict) else value
    if isinstance(value, list):
        return {path: each for each in value if (path := text(each, "path"))}
    kinds = ("type", "add", "update", "delete")
    is_changes = isinstance(value, dict) and all(
        any(at(each, k) is not None for k in kinds) for each in value.values()
    )
    return value if is_changes else {}
