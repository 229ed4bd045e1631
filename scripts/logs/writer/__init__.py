"""Write dsh logs, formats 0 to 4, from a script, and tally their true totals on the way.

log = Log(version=4)
with log.turn("What is in cart.py?"):
    log.step(Call("read", {"file_path": "cart.py"}, "def total(): ..."), think="Open it.")
    log.step(say="One function.")

log.batches(compress=True)    # the appends of a live writer, one zstd frame each
save(home(log), folder)       # a dsh home
log.expected().totals         # what a reader should count
"""

from .family import delegate, fork, settled, spawn
from .files import Files, home, log_path, save
from .history import compact, prune
from .log import Log
from .parts import Attempt, Call, Json, Message, Tool, context, image, prompt, text
from .tally import Expected

__all__ = [
    "Attempt",
    "Call",
    "Expected",
    "Files",
    "Json",
    "Log",
    "Message",
    "Tool",
    "compact",
    "context",
    "delegate",
    "fork",
    "home",
    "image",
    "log_path",
    "prompt",
    "prune",
    "save",
    "settled",
    "spawn",
    "text",
]
