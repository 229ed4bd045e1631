"""SWE-agent's own commands: their arguments by name, and what its editor did to the file that was open."""

import re
import shlex
from difflib import unified_diff

from ..values import Json, count, text

# The names that function calling gives to the words after each.
_WORDS = {
    "open": ("path", "line_number"), "goto": ("line_number",), "scroll_up": (), "scroll_down": (),
    "create": ("filename",), "edit": ("search", "replace", "replace-all"), "insert": ("text", "line"),
    "find_file": ("file_name", "dir"), "search_dir": ("search_term", "dir"),
    "search_file": ("search_term", "file"), "submit": (), "str_replace_editor": ("command", "path"),
    "filemap": ("file_path",), "set_cursors": ("start_line", "end_line"),
}  # fmt: skip
_ON_OPEN_FILE = ("goto", "scroll_up", "scroll_down", "set_cursors", "edit", "insert")
_OF_LINES = re.compile(r"edit(?: +(\d{1,9}):(\d{1,9}))? *\n(.*?)\n?end_of_edit", re.DOTALL)
_OPTION = re.compile(r"--(file_text|view_range|old_str|new_str|insert_line)")
_NUMBERED = re.compile(r"^(\d{1,9}):(.*)", re.MULTILINE)
_SHOWN_FILE = re.compile(r"^\[File: (.+) \(\d+ lines total\)\]", re.MULTILINE)
_REFUSED = re.compile(
    r"\s*(?:Your proposed edit has introduced|Your edit was not applied|Your search and replace strings are"
    r"|No replacement was performed|No file open|No edit history|File already exists at|Usage: |Parameter `"
    r"|The (?:path|parent directory) \S+ (?:does not|is not|is a dir)|Invalid `|Ran into "
    r"|(?:Error|Warning): File '|(?:Error: )?File \S+ not found)"
)


def call_in(line: str) -> tuple[str, Json]:
    """A command line as the tool and the arguments that function calling would have."""
    name = line.split(None, 1)[0]
    if name not in _WORDS:
        return "bash", {"command": line}
    if lines := _OF_LINES.fullmatch(line):
        span: Json = {"start_line": int(lines[1]), "end_line": int(lines[2])} if lines[1] else {}
        return name, span | {"replacement_text": lines[3]}
    try:
        words = shlex.split(line)[1:]
    except ValueError:
        return name, {"command": line}
    asked: Json = dict(zip(_WORDS[name], words, strict=False))
    option = None
    for each in words[len(asked) :]:
        if found := _OPTION.fullmatch(each):
            option = found[1]
        elif option:
            asked[option] = f"{asked[option]} {each}" if option in asked else each
        else:
            return name, {"command": line}
    return name, asked | ({"replace-all": asked["replace-all"] == "True"} if "replace-all" in asked else {})


def is_refused(name: str | None, observation: str) -> bool:
    """Only the editor's fixed words tell that it failed."""
    return name in _WORDS and _REFUSED.match(observation) is not None


class Window:
    """The open file, and the lines of it that the agent last saw."""

    def __init__(self) -> None:
        self._path: str | None = None
        self._shown = ""

    def completed(self, name: str | None, asked: Json, open_file: str | None) -> Json:
        """These commands name no file. The others may name it from the working folder."""
        path = self._path if open_file in (None, "n/a") else open_file
        return asked | {"path": path} if path and name in _ON_OPEN_FILE and "path" not in asked else asked

    def change(self, name: str | None, asked: Json) -> Json | None:
        """In the form in which other harnesses give an account of an edit."""
        if name == "create":
            return {"type": "create", "content": ""}
        new = text(asked, "text" if name == "insert" else "replacement_text")
        first, last = count(asked, "start_line"), count(asked, "end_line")
        if new is None or name not in ("edit", "insert"):
            return None
        old, lines = list[str](), new.removesuffix("\n").split("\n") if new else []
        if name == "edit":
            seen = {int(at): line for at, line in _NUMBERED.findall(self._shown)}
            # The window may name its file from the working folder.
            is_shown = self._path and f"/{asked.get('path')}".endswith(f"/{self._path.lstrip('/')}")
            if not (first and last and first <= last and first in seen and is_shown):
                return None
            if len(old := [line for at, line in seen.items() if first <= at <= last]) <= last - first:
                return None
            # A new file is shown with one empty line.
            old = [] if seen == {1: ""} else old
        compared = list(unified_diff(old, lines, lineterm="", n=len(old) + len(lines)))[3:]
        hunk = {"oldStart": first, "oldLines": len(old), "newStart": first, "newLines": len(lines)}
        return {"structuredPatch": [hunk | {"lines": compared or [f" {line}" for line in lines]}]}

    def see(self, observation: str) -> None:
        if shown := _SHOWN_FILE.search(observation, 0, 1000):
            self._path, self._shown = shown[1], observation
