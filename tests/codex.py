"""Shared by the tests of the Codex reader."""

import trajledger as tl
from scripts.logs.writer import save
from tests.every_format import opened


def case(name):
    return opened(f"codex/{name}")


def written(folder, *threads):
    """Writes a home, and returns the path of the first thread."""
    save({thread.path: thread.content() for thread in threads}, folder)
    return folder / threads[0].path


def read(folder, *threads):
    return tl.open(written(folder, *threads))


def shown(session):
    return session.records.query("kind != 'event'")


def inputs_of(session):
    return session.requests["input_tokens"].tolist()


def last_input(session, agent="main"):
    return session.model_input(session.requests.query("agent == @agent")["key"].iloc[-1])


def prompts_in(given):
    return [message.text for message in given.messages if message.part == "user"]
