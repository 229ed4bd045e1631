"""The page of any report: its code, once, and a policy that allows it no network."""

import base64
import hashlib
import io
from functools import cache
from html import escape
from typing import BinaryIO

from ..._model.text import one_line
from ..._static_files import static_text
from .chunks import write_element

_POLICY = (
    "default-src 'none'; script-src 'sha256-{digest}' blob:; style-src 'unsafe-inline'; "
    "img-src data: blob:; base-uri 'none'; form-action 'none'"
)
_START = """<!doctype html>
<html lang="{lang}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>{title}</title>
{head}</head>
<body>
<div id="report">{body}</div>
"""
PAGE_END = b"</body>\n</html>\n"


@cache
def _bundle_element(bundle: str) -> bytes:
    """Packing it takes longer than the rest of a small report."""
    write_element(element := io.BytesIO(), "bundle", static_text(bundle).encode())
    return element.getvalue()


def start_page(file: BinaryIO, lang: str, title: str, bundle: str, head: str = "", body: str = "") -> None:
    """The views' data follows, so that a browser draws the first rows while it still reads the rest."""
    loader = static_text("report.js")
    policy = _POLICY.format(digest=base64.b64encode(hashlib.sha256(loader.encode()).digest()).decode())
    start = _START.format(lang=lang, policy=policy, title=escape(one_line(title)), head=head, body=body)
    file.write(start.encode(errors="replace"))
    file.write(_bundle_element(bundle))
    file.write(f'<script type="module" async>{loader}</script>\n'.encode())
