"""The browser's declarations of the protocol come from the kernel's."""

from scripts.protocol import TARGETS, typescript
from trajledger._export.downloads import AnswersWithExports
from trajledger._view import protocol


def test_the_typescript_is_up_to_date():
    for target in TARGETS:
        assert target.read_text(encoding="utf-8") == typescript(target), "Run: python -m scripts.protocol"


def test_every_call_is_answered():
    assert all(callable(getattr(AnswersWithExports, op)) for op in protocol.CALLS)
