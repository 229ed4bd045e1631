"""The demo's project in memory, so that reads, searches and diffs agree with the edits before them."""

import difflib
import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from ..writer import Call, Json, Log, text
from .terminal import paint, table

CWD = "/teashop"
PLAN = (
    "Find where checkout spends its time",
    "Load prices in one query",
    "Move order items out of JSON into a table",
    "Backfill and verify old orders",
    "Send receipts outside the request",
    "Benchmark and write up",
)


class Workspace:
    def __init__(self, log: Log, files: Mapping[str, str]) -> None:
        self.log = log
        self.files = dict(files)
        self.committed = dict(files)

    def read(self, path: str) -> Call:
        arguments = {"file_path": path}
        if path not in self.files:
            return Call("read", arguments, f"Error: there is no file at {CWD}/{path}", 12, "FS_NOT_FOUND")
        lines = "\n".join(f"{n}: {line}" for n, line in enumerate(self.files[path].splitlines(), 1))
        result = f"<path>{CWD}/{path}</path>\n<type>file</type>\n<content>\n{lines}\n</content>"
        return Call("read", arguments, result, self.log.between(15, 60))

    def look(self, path: str, png: bytes) -> Call:
        picture = self.log.attach(png, path.rpartition("/")[2])
        return Call(
            "read", {"file_path": path}, [text(f"<path>{CWD}/{path}</path>\n<type>image</type>"), picture], 85
        )

    def write(self, path: str, content: str) -> Call:
        self.files[path] = content
        result = f"Wrote {len(content.splitlines())} lines to {CWD}/{path}."
        return Call("write", {"file_path": path, "content": content}, result, self.log.between(40, 90))

    def edit(self, path: str, old: str, new: str) -> Call:
        assert self.files[path].count(old) == 1, (path, old)
        self.files[path] = self.files[path].replace(old, new)
        meta = {"path": f"{CWD}/{path}", "diffs": [{"path": f"{CWD}/{path}", "oldText": old, "newText": new}]}
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return Call("edit", arguments, f"Edited {CWD}/{path}.", self.log.between(50, 120), meta=meta)

    def grep(self, pattern: str) -> Call:
        hits = [
            f"{path}:{n}: {line.strip()}"
            for path, content in sorted(self.files.items())
            for n, line in enumerate(content.splitlines(), 1)
            if re.search(pattern, line)
        ]
        return Call("grep", {"pattern": pattern}, "\n".join(hits) or "No matches.", self.log.between(40, 160))

    def glob(self, pattern: str) -> Call:
        paths = sorted(path for path in self.files if fnmatchcase(path, pattern))
        return Call("glob", {"pattern": pattern}, "\n".join(paths), self.log.between(20, 70))

    def bash(
        self, command: str, description: str, output: str, seconds: float, error: str | None = None
    ) -> Call:
        ms = int(seconds * 1000) + self.log.between(30, 190)
        return Call("bash", {"command": command, "description": description}, output, ms, error, {"cwd": CWD})

    def psql(
        self, sql: str, description: str, rows: Sequence[Sequence[object]], seconds: float = 0.3
    ) -> Call:
        return self.bash(f'psql staging -c "{sql}"', description, table(rows), seconds)

    def query(self, sql: str, *rows: Json, ms: int = 240) -> Call:
        result = json.dumps({"rows": rows, "rowCount": len(rows)}, ensure_ascii=False, indent=2)
        return Call("mcp__postgres__query", {"sql": sql}, result, ms)

    def lint(self) -> Call:
        modules = sum(path.startswith("shop/") for path in self.files)
        output = "All checks passed!\n" + paint(
            f"Success: no issues found in {modules} source files", "green"
        )
        return self.bash("ruff check . && mypy shop", "Lint and type-check", output, 3.4)

    def diff(self) -> Call:
        lines = [
            line
            for path in self._changed()
            if path in self.committed
            for line in difflib.unified_diff(
                self.committed[path].splitlines(True),
                self.files[path].splitlines(True),
                f"a/{path}",
                f"b/{path}",
            )
        ]
        return self.bash("git diff", "Review the change", "".join(lines), 0.05)

    def commit(self, subject: str) -> Call:
        output = f"[fast-checkout {self.log.uuid()[:7]}] {subject}\n" + "\n".join(
            f" {p}" for p in self._changed()
        )
        self.committed = dict(self.files)
        return self.bash(f'git add -A && git commit -m "{subject}"', "Commit", output, 0.3)

    def todo(self, done: int) -> Call:
        todos = [
            {
                "content": item,
                "status": "completed" if at < done else "in_progress" if at == done else "pending",
            }
            for at, item in enumerate(PLAN)
        ]

        def run() -> str:
            self.log.event("todo/write", {"todos": todos})
            return f"{done} of {len(PLAN)} items done."

        return Call("todo_write", {"todos": todos}, ms=12, run=run)

    def _changed(self) -> list[str]:
        return sorted(path for path in self.files if self.files[path] != self.committed.get(path))
