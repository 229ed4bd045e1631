"""A session with a word planted in every place that holds text, and the way to unpack a report."""

import base64
import gzip
import html
import json
import re

import trajledger as tl
from scripts.logs.writer import Attempt, Call, Log, compact, context, delegate, home, save, spawn

KEY = "sk-" + "ant-api03-" + "Zq7" * 14
# It starts just before a preview's end, so the preview alone would not show it for a key.
LATE_KEY = "filler " * 27 + KEY


def planted(folder, version=4):
    """Only the third turn says "inside", and nothing in it says "outside"."""
    log = Log(version, system="outsideprompt")
    with log.turn("outsideuser", context("runtime-context", "outsidecontext")):
        log.title("outsidetitle")
        child = spawn(log, "outsidelabel")
        spawning = delegate(log, child, "outsidetask", lambda child: child.step(say="outsidechild"))
        log.step(
            spawning, Call("bash", {"command": "outsideargument"}, "outsideresult"), think="outsidethought"
        )
        log.step(
            say="outsidereply", retries=[Attempt("SERVER", "outsidefailure", 500, say="outsidediscarded")]
        )
    log.wait(minutes=10)
    with log.turn("outsideagain"):
        log.step(say="outsideagain")
    log.wait(minutes=10)
    compact(log, "insidesummary", keep=0, command=True)
    log.configure(system="insideprompt")
    with log.turn(f"insideuser {KEY}"):
        calls = (
            Call("bash", {"command": LATE_KEY}, f"insideresult {LATE_KEY}"),
            Call("read", {"p": "sibling"}, ""),
        )
        log.step(*calls, say=f"insidereply {KEY} ticket-4711")
    save(home(log), folder)
    session = tl.open(folder)
    start = session.records.query("kind == 'compaction'")["start"].item()
    return session, (start, session.records["end"].max())


def elements(page):
    found = re.findall(r'<script type="application/gzip" id="([\w-]+)">([^<]*)</script>', page)
    return {
        name: gzip.decompress(base64.b64decode(text)).decode() for name, text in found if name != "bundle"
    }


def everything_in(output):
    """The text of an export, with all that is embedded in it unpacked."""
    text = html.unescape(output)
    return "\n".join([re.sub(r"[A-Za-z0-9+/=]{500,}", "", text), *elements(text).values()])


def index_of(path):
    return json.loads(elements(path.read_text(encoding="utf-8"))["index"])
