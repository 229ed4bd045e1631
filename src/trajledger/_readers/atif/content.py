"""Messages, results and tool definitions, which differ little between the versions."""

from functools import reduce
from pathlib import Path, PurePosixPath
from typing import Any

from ..._model.entities import Metadata
from ..._model.payload import Image
from ..._model.text import preview
from ..core.dialects import tool_schemas
from ..core.messages import Block, SetupChange
from ..values import Json, fields, items, string, text
from .fields import Fields, ignore
from .files import Files, blob_path


class Content:
    """Of one file, which its paths start from."""

    def __init__(self, files: Files, path: Path) -> None:
        self._files, self._path = files, path

    def blocks(self, value: Any) -> list[Block]:
        if value is None or isinstance(value, str):
            return [Block("text", value)] if value else []
        return [
            block for part in (value if isinstance(value, list) else [value]) for block in self._part(part)
        ]

    def restore(self, holder: Fields) -> list[Block]:
        """Puts the full text in place of each preview whose blob is at hand. Returns a note of the rest."""
        if "truncated_fields" not in holder.value:
            return []
        truncated, left = holder.free("truncated_fields"), {}
        for path, info in truncated.value.items():
            *outer, name = path.split(".")
            inner = reduce(Fields.free, outer, holder.lenient)
            whole = self._files.blob(truncated.free(path).free("blob")) if inner.text(name) else None
            if whole is None:
                left[path] = info
            else:
                inner.value[name] = whole
        return [Block("other", value={"truncated_fields": left})] if left else []

    def _part(self, value: Any) -> list[Block]:
        if isinstance(value, str):
            return self.blocks(value)
        if isinstance(value, dict) and len(value) == 1 and isinstance(value.get("text"), str):
            return self.blocks(value["text"])
        part = Fields(value if isinstance(value, dict) else {}, ignore)
        notes = self.restore(part)
        if isinstance(part.get("text"), str):
            return [*self.blocks(part.get("text")), *notes]
        if reasoning := part.free("reasoning"):
            text = reasoning.text("text")
            return [Block("reasoning", text), *notes] if text else []
        if part.text("action_id"):
            return []
        source = part.free("source")
        media_type, digest = source.label("media_type"), source.text("digest")
        place = source.text("path") or source.text("uri") or (digest and blob_path(digest))
        if place and (part.get("type") == "image" or (media_type or "").startswith("image/")):
            if place.startswith("data:"):
                return [Block("image", place.partition(",")[2], media_type)]
            name = source.label("filename") or preview(PurePosixPath(place).name)
            return [Block("image", image=Image(self._files.image_id(place, self._path), name, media_type))]
        return [Block("other", value=value)]


def setup_of(agent: Fields, tools_field: str) -> SetupChange:
    tools = tool_schemas([each.value for each in agent.objects(tools_field)])
    has_tools = isinstance(agent.get(tools_field), list)
    return SetupChange(agent.text("system_instructions"), tools=tools if has_tools else None)


def cwd_in(header: Json) -> str | None:
    """Only version 2 has a field for it. Harbor's converters, and we, put it in the agent's `extra`."""
    places = (*items(header, "environments"), extra := fields(header, "agent", "extra"))
    named = (*(text(each, "cwd") for each in places), *map(string, items(extra, "cwds")))
    return next(filter(None, named), None)


def metadata_of(header: Json) -> Metadata:
    agent = fields(header, "agent")
    extra = fields(agent, "extra")
    branch = string(next(iter(items(extra, "git_branches")), None))
    return Metadata(
        cwd=cwd_in(header),
        repo=text(extra, "git", "repository_url"),
        git_branch=text(extra, "git", "branch") or branch,
        agent_name=text(extra, "program") or text(agent, "name"),
        agent_version=None if (version := text(agent, "version")) == "unknown" else version,
        # Other writers may mean a prompt by it.
        task=text(extra, "task") if text(extra, "program") else None,
        scores=fields(extra, "scores") or None,
    )
