"""The files that an edit changes: by the harness's own account if it keeps one, or else by the arguments."""

import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from typing import Any

from ..._model.entities import Record
from ..._model.json_text import parse_json
from ..._model.payload import ChangeKind, FileChange, Payload
from ..values import Json, at, count, fields, first, items, string, text
from .actions import changes_by_path, patch_in

# Where the log does not say which lines of the file a hunk is about.
_UNPLACED = "@@ @@"
_REPLACEMENTS = (
    ("old_string", "new_string"), ("old_str", "new_str"), ("oldString", "newString"), ("oldText", "newText"),
    ("search", "replace"), ("old_text", "new_text"), ("old", "new"),
)  # fmt: skip
_EVERYWHERE = ("replace_all", "replaceAll", "replace-all", "allow_multiple")
_CREATED = re.compile(r"File created|Successfully created|Created file", re.IGNORECASE)
_OVERWROTE = re.compile(r"has been updated|overwr[io]t|Updated file", re.IGNORECASE)
_PATCH_HEADING = re.compile(
    r"^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+)\n?)?", re.MULTILINE
)
_GIT_HEADING = re.compile(r'^diff --git "?\w/(.{1,4096}?)"? "?\w/(.{1,4096}?)"?(?=\r?$)', re.MULTILINE)
_KINDS: dict[str | None, ChangeKind] = {"add": "create", "update": "modify", "delete": "delete"}
# Harbor's converter for Claude Code adds the harness's account to the text of a result.
_APPENDED = "\n[metadata] "


def changes_of(call: Record, payload: Payload) -> list[FileChange]:
    """Of a call that did not succeed, those that it asked for."""
    if call.action != "edit":
        return list(_of_git_diff(payload.result or "")) if hands_in_patch(call) else []
    asked, result = parse_json(payload.arguments or ""), payload.result or ""
    if patch := None if call.target and at(asked, "content") else _own_patch(asked):
        return list(_of_patch(patch))
    if by_path := changes_by_path(asked):
        return [_of_account(path, each) for path, each in by_path.items()]
    if call.target is None:
        return []
    meta = payload.meta if payload.meta is not None else parse_json(result.partition(_APPENDED)[2])
    recorded = _recorded(call.target, meta) if call.status == "ok" else None
    if type(existed := at(meta, "exists")) is bool:
        result = "Updated file" if existed else "Created file"
    return [recorded or _of_arguments(call, fields(asked), result)]


def hands_in_patch(call: Record) -> bool:
    """An agent with only a shell edits unseen, so the patch that it ends with is all that is known."""
    is_shell = call.action == "finish" and call.target is not None
    return is_shell and (call.result_preview or "").startswith("diff --git ")


def has_created(edit: Record) -> bool:
    return bool(_CREATED.match(edit.result_preview or ""))


def growth_of(arguments: str | None, everywhere: bool = False) -> int | None:
    """By how many characters a replacement lengthens a file, once or in each place. None for other edits."""
    asked = parse_json(arguments or "")
    pair = _replacement(asked) if type(asked) is dict and _is_repeated(asked) == everywhere else None
    return len(pair[1]) - len(pair[0]) if pair else None


def _own_patch(asked: Any) -> str | None:
    """An edit of a file that tells of patches is none itself."""
    is_edit = any(at(asked, name) is not None for name in ("edits", "file_text", *dict(_REPLACEMENTS)))
    return None if is_edit else patch_in(asked)


def _recorded(path: str, meta: Any) -> FileChange | None:
    if at(meta, "type") == "create" and (content := text(meta, "content")) is not None:
        return _created(path, content)
    if (hunks := items(meta, "structuredPatch")) or at(meta, "type") == "update":
        return _change(path, "modify", (line for hunk in hunks for line in _numbered_hunk(hunk)))
    edited = fields(meta, "filediff") or next(map(fields, items(meta, "files")), {})
    diff = text(meta, "fileDiff") or text(meta, "detailedContent") or text(edited, "patch") or ""
    diff = diff or (edited and text(meta, "diff")) or ""
    if (start := diff.find("\n@@ -")) > 0 and not at(meta, "fileDiffTruncated"):
        is_new = at(meta, "isNewFile") if at(meta, "isNewFile") is not None else "\n@@ -0,0 " in diff
        is_new = is_new or "/dev/null\n+++" in diff[:start]
        return _change(path, "create" if is_new else "modify", _lines(diff[start + 1 :].rstrip("\n")))
    if pairs := [each for each in items(meta, "diffs") if text(each, "newText") is not None]:
        if text(pairs[0], "oldText") is None:
            return _created(path, pairs[0]["newText"])
        return _change(
            path, "modify", _hunks((text(each, "oldText") or "", each["newText"]) for each in pairs)
        )
    return None


def _numbered_hunk(hunk: Any) -> Iterator[str]:
    old, old_lines, new, new_lines = (
        count(hunk, n) for n in ("oldStart", "oldLines", "newStart", "newLines")
    )
    is_placed = None not in (old, old_lines, new, new_lines)
    yield f"@@ -{old},{old_lines} +{new},{new_lines} @@" if is_placed else _UNPLACED
    yield from (line for line in items(hunk, "lines") if isinstance(line, str))


def _of_arguments(call: Record, asked: Json, result: str) -> FileChange:
    path, edits = (
        call.target or "",
        [each for each in items(asked, "edits") if isinstance(each, dict)] or [asked],
    )
    if pairs := [pair for edit in edits if (pair := _replacement(edit))]:
        change = _change(path, "create" if pairs[0][0] == "" else "modify", _hunks(pairs))
        # The log does not say how many places it changed.
        is_repeated = any(map(_is_repeated, edits))
        return FileChange(path, "modify", None, None, change.hunks) if is_repeated else change
    if (content := string(first(asked, "content", "file_text", "contents"))) is not None:
        head = result.replace(path, "")[:300]
        if _CREATED.search(head) or asked.get("command") == "create":
            return _created(path, content)
        written = _created(path, content)
        return FileChange(
            path, "modify" if _OVERWROTE.search(head) else None, written.added, None, written.hunks
        )
    if (
        added := string(first(asked, "insert_text", "new_str", "new_source", "replacement_text"))
    ) is not None:
        change = _change(path, "modify", _hunks([("", added)]))
        is_insert = "insert" in (asked.get("command"), asked.get("edit_mode"))
        return change if is_insert else FileChange(path, "modify", change.added, None, change.hunks)
    return FileChange(path, "delete" if "delete" in (call.name or "").lower() else "modify")


def _replacement(edit: Json) -> tuple[str, str] | None:
    for old, new in _REPLACEMENTS:
        if type(before := edit.get(old)) is str:
            return before, after if type(after := edit.get(new)) is str else ""
    return None


def _is_repeated(edit: Json) -> bool:
    return any(edit[name] is True for name in _EVERYWHERE if name in edit)


def _of_patch(patch: str) -> Iterator[FileChange]:
    _, *parts = _PATCH_HEADING.split(patch.partition("\n*** End Patch")[0])
    for verb, path, moved, body in zip(*[iter(parts)] * 4, strict=True):
        if verb == "Delete" or moved:
            yield FileChange(path.strip(), "delete")
        if verb == "Add":
            yield _created(path.strip(), "\n".join(line[1:] for line in _lines(body)))
        elif verb == "Update":
            lines = [line or " " for line in _lines(body) if not line.startswith("***")]
            lines = [_UNPLACED + line[2:] if line.startswith("@@") else line for line in lines]
            opening = [_UNPLACED] if lines and not lines[0].startswith("@@") else []
            yield _change((moved or path).strip(), "modify", opening + lines)


def _of_git_diff(patch: str) -> Iterator[FileChange]:
    _, *parts = _GIT_HEADING.split(patch.lstrip())
    for before, path, body in zip(*[iter(parts)] * 3, strict=True):
        facts, mark, hunks = body.partition("\n@@ ")
        kind: ChangeKind = "delete" if "\ndeleted file" in facts else "modify"
        kind = "create" if "\nnew file" in facts or "\ncopy from" in facts else kind
        if "\nrename from" in facts:
            yield FileChange(before, "delete")
        is_binary = "\nBinary files" in facts or "\nGIT binary" in facts
        lines = _lines((mark + hunks).strip("\n"))
        yield FileChange(path, kind) if is_binary else _change(path, kind, lines)


def _of_account(path: str, account: Any) -> FileChange:
    named = text(account, "type") or text(account, "kind") or text(account, "kind", "type")
    named = named or next((name for name in _KINDS if name in account), None)
    facts, kind = fields(account, named or "") or account, _KINDS.get(named, "modify")
    if (content := text(facts, "content")) is not None and kind != "modify":
        return _created(path, content) if kind == "create" else _change(path, kind, _whole(content, ""))
    if (diff := text(facts, "unified_diff")) is None:
        return FileChange(path, kind)
    return _change(path, kind, _lines(diff[max(diff.find("@@"), 0) :]))


def _created(path: str, content: str) -> FileChange:
    return _change(path, "create", _whole("", content))


def _whole(before: str, after: str) -> list[str]:
    return list(unified_diff(_lines(before), _lines(after), lineterm=""))[2:]


def _hunks(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    return (_UNPLACED if line.startswith("@@") else line for pair in pairs for line in _whole(*pair))


def _lines(content: str) -> list[str]:
    return content.removesuffix("\n").split("\n") if content else []


def _change(path: str, kind: ChangeKind, hunks: Iterable[str]) -> FileChange:
    lines = list(hunks)
    signs = [line[:1] for line in lines]
    return FileChange(path, kind, signs.count("+"), signs.count("-"), "\n".join(lines))
