"""The generated folders of fixtures/."""

from importlib import import_module

from .writer import Files

# Each folder, and the module that writes it.
FORMATS = {
    "dsh": "dsh",
    "sciencediscovery": "sciencediscovery.fixtures",
    "claude-code": "claude_code.fixtures",
    "codex": "codex.fixtures",
    "atif": "atif.fixtures",
    "otlp": "otlp.fixtures",
    "opencode": "opencode",
}


def fixture_files(folder: str) -> Files:
    files: Files = import_module(f".{FORMATS[folder]}", __package__).fixture_files()
    return files
