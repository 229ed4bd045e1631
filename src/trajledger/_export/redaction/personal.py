"""What is private but no credential, and is masked only on request."""

from enum import Enum

from ..._model.masks import PersonalKind
from .rules import ESCAPE, pattern_rule

_SLASH = r"(?:\\*/|\\+|%2[Ff]|%5[Cc])"
_SHARED = frozenset(("Shared", "Public", "Default", "linuxbrew"))


class Personal(Enum):
    HOME_FOLDERS = "home_folder"
    EMAILS = "email"

    @property
    def kind(self) -> PersonalKind:
        return self.value

    def __repr__(self) -> str:
        return f"trajledger.{self.name}"


PERSONAL_RULES = {
    # Claude Code names a project's folder after its path, with hyphens for slashes.
    Personal.HOME_FOLDERS: pattern_rule(
        rf"(?:^|[^\w.]|{ESCAPE}|/(?:mnt/)?[a-z]|/var|/usr|/export|/Data){_SLASH}(?:Users|home){_SLASH}"
        rf"(?:([\pL\d_][\pL\d._-]*(?: [\pL\d._-]+){{1,2}})\\+[^nrtu\"\\]|([\pL\d_][\pL\d._-]*[\pL\d_]"
        rf"|[\pL\d]))"
        rf"|(?:^|[^A-Za-z\d]|{ESCAPE}|[A-Z]-)-(?:Users|home)-([\pL\d_.]+)",
        "home_folder",
        lambda name: name not in _SHARED,
        trigger=rf"(?:{_SLASH}|-)(?:Users|home)(?:{_SLASH}|-)",
    ),
    Personal.EMAILS: pattern_rule(
        rf"(?:{ESCAPE})?([\w.+-]+(?:@|%40)(?:(?:[A-Za-z\d-]+\.)+[A-Za-z]{{2,}}\b|[A-Za-z\d.-]*…))",
        "email",
        lambda address: not address.startswith("git@") and not address.endswith((".png", ".jpg", ".service")),
        trigger=r"[\w\]](?:@|%40)(?:[A-Za-z\d-]+\.[A-Za-z\d]|[A-Za-z\d.-]*(?:…|\\u2026))",
    ),
}
