"""Masks secrets in what is exported. docs/redaction.md lists the rules."""

from .patterns import Redact
from .redactor import Redactor

__all__ = ["Redact", "Redactor"]
