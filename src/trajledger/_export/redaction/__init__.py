"""Masks secrets in what is exported. docs/redaction.md lists the rules.

Patterns repeat a group as `(?>(?:...)*)`, since Python before 3.11.5 gets `(?:...)*+` wrong.
"""

from .patterns import Redact, checked_redact
from .redactor import Redactor

__all__ = ["Redact", "Redactor", "checked_redact"]
