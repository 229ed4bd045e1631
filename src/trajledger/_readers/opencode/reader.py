"""Finds the stores, and reads one session with its sub-agents."""

import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..._errors import TrajledgerError
from ..._model.builder import Builder
from ..._model.collector import collector_paused
from ..._model.entities import MAIN_AGENT, Metadata
from ..._model.text import preview
from ..._storage.dependencies import Dependencies, noting
from ..._storage.files import SQLITE
from ..._storage.lines import Lines
from ..._storage.paths import expanded
from ..._storage.plain import PlainLines
from ..._storage.sqlite import keep_only, side_files
from ..base import Listing, Reader, Reading
from ..choice import Choice, choose
from ..core.listed import ListedAgent
from ..core.pictures import Pictures
from ..values import Json, text
from .messages import Conversation, time_of
from .stores import TABLES, Database, Export, Saved, Store, Tree, id_in

_EXPORT = re.compile(rb'(?:Exporting session[^{]*)?\s*\{\s*"(?:info"\s*:\s*\{|messages"\s*:\s*\[)')
_OWN_ID = re.compile(rb'"(?:id|sessionID)"\s*:\s*"(?:ses|msg|prt)_|"projectID"\s*:')
_UNNAMED = re.compile(r"(?:New|Child) session - \d{4}-\S+$")
_AGENT_SUFFIX = re.compile(r" \(@\S+ subagent\)$")
_MOST_TRIES = 3


class _Agent(ListedAgent):
    never_logged = ("what the program and its plugins add or leave out",)


class OpenCodeLog:
    poll_seconds = 1.0

    def __init__(self, store: Store, session: str) -> None:
        self.id, self.name, self._store = session, str(store.path), store
        self._pictures = Pictures()
        self.image = self._pictures.bytes_of
        self._seen: Dependencies | None = None
        self._family: list[Saved] = []

    @collector_paused()
    def read(self) -> Reading | None:
        if self._seen and self._seen.are_unchanged():
            return None
        family, seen = self._load()
        if not (family or self._family):
            raise TrajledgerError(f"{self.name} no longer holds the session {self.id!r}.")
        # Any other session changes the store too.
        reading = self._reading(family) if family and family != self._family else None
        self._family, self._seen = family or self._family, seen
        return reading

    def _load(self) -> tuple[list[Saved], Dependencies]:
        """A database that no program has open is read without a lock, so one may start to write meanwhile."""
        for tries in range(1, _MOST_TRIES + 1):
            with noting() as seen:
                try:
                    family = self._store.family(self.id)
                except TrajledgerError:
                    if tries == _MOST_TRIES or seen.are_unchanged():
                        raise
                    continue
            is_unlocked = isinstance(self._store, Database) and not side_files(self._store.path)[1].exists()
            if not is_unlocked or seen.are_unchanged():
                break
        return family, seen

    def _reading(self, family: list[Saved]) -> Reading:
        names = {each.info["id"]: each.info["id"] for each in family} | {family[0].info["id"]: MAIN_AGENT}
        agents = []
        for saved in family:
            info, name = saved.info, names[saved.info["id"]]
            parent = None if name == MAIN_AGENT else names.get(text(info, "parentID"), MAIN_AGENT)
            agent = _Agent(self._pictures, name, parent, time_of(info, "created"))
            agent.metadata = Metadata(_cwd(info), agent_name="opencode", agent_version=text(info, "version"))
            said, builder = Conversation(info, saved.messages), Builder(name, self.name)
            agent.read(said.units, builder)
            if title := _title(info):
                builder.title, builder.label = (None, title) if parent else (title, None)
            faults = saved.faults + said.faults
            for spawn in said.spawns:
                keyed = replace(spawn, call=f"{name}/call/{spawn.call}")
                # A later call that names the same sub-agent resumes it.
                builder.spawns.setdefault(spawn.child or spawn.call, keyed)
                if spawn.child and spawn.child not in names:
                    why = ": an export leaves sub-agents out" if isinstance(self._store, Export) else ""
                    faults.append(f"the log of sub-agent {preview(spawn.child)} is missing{why}")
            for cause in faults:
                builder.problem(cause)
            agents.append((agent, builder))
        return Reading(agents, family[0].is_cut)

    def holds(self, path: Path) -> bool:
        store, path = self._store.path.resolve(), path.resolve()
        if isinstance(self._store, Export):
            return False
        logs = [each for file in _databases_in(store.parent) for each in (file, *side_files(file))]
        own = (*logs, *side_files(store), store.parent / "storage", store.parent / "auth.json")
        return any(map(path.is_relative_to, own))


def _cwd(info: Json) -> str | None:
    return text(info, "directory") or text(info, "location", "directory")


def _title(info: Json) -> str | None:
    title = text(info, "title") or ""
    return None if _UNNAMED.match(title) else preview(_AGENT_SUFFIX.sub("", title)) or None


def _listings(store: Store) -> list[Listing]:
    is_one = isinstance(store, Export)
    return [
        Listing(
            path=store.path,
            id=info["id"],
            session=None if is_one else info["id"],
            parent=text(info, "parentID") or None,
            created=time_of(info, "created"),
            modified=None if is_one else time_of(info, "updated", "created"),
            title=_title(info),
            cwd=_cwd(info),
        )
        for info in store.sessions()
    ]


def _open(store: Store, session: str | None) -> OpenCodeLog | None:
    if session and store.has(session):
        return OpenCodeLog(store, session)
    choices = [Choice(it.id, it.id, it.title or "", it.created, it.parent) for it in _listings(store)]
    if not choices and isinstance(store, Database):
        raise TrajledgerError(f"{store.path} is OpenCode's database, and holds no session yet.")
    return OpenCodeLog(store, choose(choices, session, store.path)) if choices else None


def _is_database(path: Path) -> bool:
    return PlainLines(path).start().startswith(SQLITE) and Database(path).is_known()


def _store_of(path: Path, head: list[bytes]) -> Store | None:
    if head[:1] == [SQLITE]:
        return Database(path) if _is_database(path) else None
    return Export(path) if _EXPORT.match(start := b"".join(head)) and _OWN_ID.search(start) else None


def _databases_in(home: Path) -> list[Path]:
    return sorted(home.glob("opencode*.db"))


def _logs_in(home: Path) -> list[Path]:
    return [*_databases_in(home), home / "storage" / "session"]


def _is_in_a_tree(path: Path) -> bool:
    return path.match("session/*/ses_*.json*") and (path.parents[2] / "message").is_dir()


class OpenCodeReader(Reader):
    format = "opencode"
    name = "OpenCode"

    def usual_folders(self) -> list[Path]:
        home = Path(expanded(os.environ.get("XDG_DATA_HOME") or "~/.local/share")) / "opencode"
        moved = os.environ.get("OPENCODE_DB")
        return _logs_in(home) + ([home / expanded(moved)] if moved else [])

    def log_folders(self, folder: Path) -> list[Path]:
        """A database that was copied among other logs makes no home."""
        has = [os.path.exists(folder / name) for name in ("auth.json", "storage", "log")]  # noqa: PTH110
        is_sure = has[0] and (folder.name == "opencode" or Tree(folder / "storage").is_known())
        return _logs_in(folder) if is_sure or (any(has) and _databases_in(folder)) else []

    def list_folder(self, folder: Path) -> list[Listing]:
        """From a home, without the old copies of what an upgrade moved into the database."""
        tree = Tree(folder.parent if folder.name == "session" else folder)
        if not tree.is_known():
            return []
        moved = set[str]()
        for path in _databases_in(tree.path.parent) if tree.path != folder else ():
            try:
                moved.update(info["id"] for info in Database(path).sessions())
            except TrajledgerError:
                continue
        return [each for each in _listings(tree) if each.id not in moved]

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if store := _store_of(path, head):
            return _listings(store) or ([] if isinstance(store, Database) else None)
        return [] if _is_in_a_tree(path) else None

    def open_file(
        self, path: Path, lines: Lines, head: list[bytes], session: str | None
    ) -> OpenCodeLog | None:
        if store := _store_of(path, head):
            return _open(store, session)
        return _open(Tree(path.parents[2]), session or id_in(path.name)) if _is_in_a_tree(path) else None

    def checksums(self, path: Path) -> dict[str, int]:
        return Database(path).checksums() if _is_database(path) else {}

    def remove_secrets(self, copy: Path) -> None:
        with suppress(TrajledgerError):
            if _is_database(copy):
                keep_only(copy, TABLES)

    def open_folder(self, path: Path, session: str | None) -> OpenCodeLog | None:
        return _open(Tree(path), session) if Tree(path).is_known() else None
