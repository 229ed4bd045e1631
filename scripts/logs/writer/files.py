"""Where dsh puts logs in its home."""

import re
from pathlib import Path

from .log import Log

Files = dict[str, bytes]  # by relative path


def file_name(version: int, *, compress: bool = False) -> str:
    return f"session{f'.v{version}' if version else ''}.jsonl{'.zstd' if compress else ''}"


def log_path(log: Log, *, compress: bool = False) -> str:
    project = re.sub(r"[/\\:]+", "-", log.header["cwd"]).strip("-")
    return f"sessions/--{project}--/{log.id}/{file_name(log.version, compress=compress)}"


def home(*roots: Log, compress: bool = False) -> Files:
    """A dsh home with these sessions, their sub-agents and their pictures."""
    files: Files = {}
    for log in (log for root in roots for log in root.tree()):
        files[log_path(log, compress=compress)] = log.content(compress=compress)
        files |= {f"attachments/v1/objects/{sha[:2]}/{sha}": png for sha, png in log.attachments.items()}
    return files


def save(files: Files, folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
