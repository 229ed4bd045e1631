"""Where dsh puts logs: in a home, or in a ZIP export."""

import io
import re
import zipfile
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


def export(root: Log) -> bytes:
    """The ZIP that dsh exports a session as."""
    members: Files = {}
    for log in root.tree():
        folder = "" if log is root else f"subagents/{log.id}/"
        members[folder + file_name(log.version)] = log.content()
        members |= {f"media/sha256:{sha}.png": png for sha, png in log.attachments.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def save(files: Files, folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
