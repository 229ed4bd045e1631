"""A redactor that knows what a session's titles were cut from."""

from contextlib import suppress

from .._errors import TrajledgerError
from .._store.snapshot import Snapshot
from .redaction import Redact, Redactor


def redactor_for(snapshot: Snapshot, redact: Redact, *others: Snapshot) -> Redactor:
    """A title is often the start of the first prompt, and may end in the middle of a secret."""
    redactor = Redactor(redact)
    agents = (agent for each in (snapshot, *others) for agent in each.agents)
    for agent in agents if redact is not False else ():
        prompts = (record for record in agent.records() if record.kind in ("user", "input"))
        # An export that needs the file will say what is wrong with it.
        with suppress(TrajledgerError):
            if agent.title and (first := next(prompts, None)):
                redactor.expect_cuts_of(agent.source.payload(first).text or "")
    return redactor
