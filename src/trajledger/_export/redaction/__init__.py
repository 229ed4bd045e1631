"""Masks secrets in what is exported. docs/redaction.md lists the rules.

Patterns for `re` repeat a group as `(?>(?:...)*)`, since Python before 3.11.5 gets `(?:...)*+` wrong.
"""

from .known import Secrets
from .patterns import Redact, checked_redact
from .personal import Personal
from .redactor import Redactor

__all__ = ["Personal", "Redact", "Redactor", "Secrets", "checked_redact"]
