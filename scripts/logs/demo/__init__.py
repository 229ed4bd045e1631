"""The bundled demo: an agent speeds up a made-up tea shop's checkout, and migrates its orders on the way."""

from ..writer import Log
from . import backfill, delegate, investigate, migrate, ship
from .setup import SYSTEM, TOOLS
from .sources import SOURCES
from .workspace import CWD, Workspace


def demo() -> Log:
    log = Log(seed="demo", cwd=CWD, system=SYSTEM, tools=TOOLS)
    log.context_window = 48_000  # small, so that a session of this length fills it
    log.cache_writes = False
    log.piece = 24
    shop = Workspace(log, SOURCES)
    for chapter in (investigate, delegate, migrate, backfill, ship):
        chapter.write(log, shop)
    return log
