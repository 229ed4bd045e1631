"""What nbconvert makes of a notebook file."""

import subprocess
import sys
from pathlib import Path

# The default template would ask a CDN for these, and nothing of ours needs them.
_FROM_A_CDN = ("require_js", "mathjax", "mermaid_js", "jupyter_widgets_base", "widget_renderer")


def execute(notebook: Path, *options: str) -> None:
    command = [sys.executable, "-m", "nbconvert", "--execute", "--inplace", *options, str(notebook)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def to_html(notebook: Path) -> Path:
    from nbconvert import HTMLExporter  # Here, as only a few tests pay for the import.

    html, _ = HTMLExporter(**{f"{name}_url": "data:," for name in _FROM_A_CDN}).from_filename(str(notebook))
    page = notebook.with_name("nbconvert.html")
    page.write_text(html, "utf-8")
    return page
