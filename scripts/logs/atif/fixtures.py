import json

from ..writer import Files
from . import v1, v2
from .story import story


def fixture_files() -> Files:
    written = [story(), *v1.cases(), *v2.cases()]
    cases = json.dumps([case for _, case in written], indent=2).encode() + b"\n"
    return {name: content for files, _ in written for name, content in files.items()} | {"cases.json": cases}
