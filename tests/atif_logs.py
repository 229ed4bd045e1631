"""Small ATIF files for one test."""

import json

import trajledger as tl
from tests.every_format import opened

USER = {"source": "user", "message": "Go."}


def case(name):
    return opened(f"atif/{name}")


def reply(tokens=10, **more):
    return {"source": "agent", "message": "Done.", "metrics": {"prompt_tokens": tokens}} | more


def document(*steps, **root):
    numbered = [{"step_id": number} | step for number, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "a", "version": "1"}, "steps": numbered} | root


def opened_as(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=1).encode())
    return tl.open(path, **options)


def shown(session, *columns):
    records = session.records.query("kind != 'event'")[list(columns)]
    return records.astype(object).where(records.notna(), None).to_numpy().tolist()


def causes(session):
    return "\n".join(session.problems["cause"])


def texts_sent(session, number=-1):
    return [each.text for each in session.model_input(session.requests["key"].iloc[number]).messages]
