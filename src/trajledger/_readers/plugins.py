"""Readers that other packages install."""

from collections.abc import Sequence

from .base import Reader


def installed_readers() -> Sequence[Reader]:
    return ()
