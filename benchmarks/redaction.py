"""Measures both errors of redaction on a folder of real JSON Lines logs. docs/redaction.md has the method."""

import argparse
import base64
import gzip
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import trajledger as tl
from scripts.credentials import FORMS, made_up
from trajledger._export.secret_search import secrets_of
from trajledger._model.json_text import parse_json

_PLANTED_LOGS, _LEAST_CHARS = 30, 40
_Place = tuple[dict[str, Any], str]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.redaction", description=__doc__)
    parser.add_argument("folder", type=Path)
    logs = [log for log in sorted(parser.parse_args().folder.rglob("*.jsonl")) if _is_readable(log)]
    planted, readable = 0, Counter[str]()
    for log in random.Random(0).sample(logs, min(len(logs), _PLANTED_LOGS)):
        with tempfile.TemporaryDirectory() as scratch:
            secrets = _plant(log, copy := Path(scratch, log.name))
            exported = _exports(tl.open(copy), Path(scratch))
        planted += len(secrets)
        readable.update(form for form, secret in secrets.items() if secret[:8] in exported)
    print(f"Planted {planted:,} secrets, of which {readable.total():,} are readable:", *readable, sep="\n  ")
    masked = Counter(value for log in logs for value in secrets_of([tl.open(log)._whole.snapshot()], True))
    print(f"Masked {masked.total():,} values in {len(logs):,} logs as they are. By the number of logs:")
    for value, count in masked.most_common():
        print(f"  {count:4} {value!r:.60}")


def _is_readable(log: Path) -> bool:
    try:
        tl.open(log)
    except tl.TrajledgerError:
        return False
    return True


def _plant(log: Path, copy: Path) -> dict[str, str]:
    """Each form goes on a line of its own into one of the log's texts, and its bare value into another."""
    dice, lines = random.Random(str(log.stat().st_size)), log.read_bytes().splitlines()
    entries = [entry for entry in map(parse_json, lines) if isinstance(entry, dict)]
    places = [place for entry in entries for place in _texts(entry)]
    secrets = {form: "Q" + made_up(dice.random()) for form in FORMS} if places else {}
    for form, secret in secrets.items():
        for text in (form.replace("§", secret), f"./run {secret}"):
            holder, name = dice.choice(places)
            holder[name] += f"\n\n{text}\n"
    copy.write_text("".join(json.dumps(entry) + "\n" for entry in entries), encoding="utf-8")
    return secrets


def _texts(value: Any) -> Iterator[_Place]:
    for name, each in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(each, dict | list):
            yield from _texts(each)
        elif name in ("text", "content", "command") and isinstance(each, str) and len(each) >= _LEAST_CHARS:
            yield value, name


def _exports(session: tl.Session, folder: Path) -> str:
    """All that every kind of export holds."""
    page = session.to_html(folder / "report.html").path.read_text(encoding="utf-8")
    packed = re.findall(r'type="application/gzip" id="[\w-]+">([^<]*)', page)
    files = session.to_ndjson(folder / "run.ndjson"), session.to_atif(folder / "run.json")
    view = session.view(agent="all", branch="all")
    texts = [page, view.to_markdown(max_total_chars=None), tl.redact(session.records).to_csv()]
    view.close()
    texts += [gzip.decompress(base64.b64decode(each)).decode() for each in packed]
    return "\n".join([*texts, *(each.path.read_text(encoding="utf-8") for each in files)])


if __name__ == "__main__":
    main()
