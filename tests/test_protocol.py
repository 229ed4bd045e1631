"""The browser's declarations of the protocol come from the kernel's."""

from scripts.protocol import files
from trajledger._export.downloads import AnswersWithExports
from trajledger._view.protocol.calls import CALLS


def test_the_typescript_is_up_to_date():
    for path, text in files().items():
        assert path.read_text(encoding="utf-8") == text, "Run: python -m scripts.protocol"


def test_every_call_is_answered():
    assert all(callable(getattr(AnswersWithExports, op)) for op in CALLS)
