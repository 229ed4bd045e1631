"""What a call is for, by the names that harnesses commonly give their tools. No log records this."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["closes", "asks", "awaits", "edits"]

# Matched against the whole name, in lower case and without underscores.
_NAMES: dict[Role, str] = {
    # It ends a run, and gets no result.
    "closes": "finish|submit|done|final(answer|result)|attemptcompletion|marktaskcomplete",
    # It lasts until a person answers.
    "asks": "ask(user|human|userquestion|followupquestion)|requestuserinput|exitplanmode",
    # It collects from a process or an agent that runs in the background.
    "awaits": "wait|waitagent|(task|job|bash)output|writestdin",
    # It changes files.
    "edits": "(?!todo).*(edit|write|patch|replace).*",
}


@lru_cache(maxsize=1024)
def role_of(tool: str | None) -> Role | None:
    name = (tool or "")[:100].casefold().replace("_", "")
    return next((role for role, names in _NAMES.items() if re.fullmatch(names, name)), None)
