"""Sessions put straight into the model, for shapes that no one format gives."""

import trajledger as tl
from trajledger._model.builder import Builder
from trajledger._model.entities import Record, Request, Usage
from trajledger._model.model_input import ModelInput
from trajledger._model.payload import Payload
from trajledger._readers.base import Reading
from trajledger._store.store import Store


class Agent:
    """Its own source of payloads, too."""

    created = None

    def __init__(self, agent="main", parent=None):
        self.agent, self.parent, self.builder = agent, parent, Builder(agent, "handmade")
        self._payloads = {}

    def add(self, kind, text=None, *, payload=None, **fields):
        key = f"{self.agent}/{len(self._payloads)}"
        self._payloads[key] = payload or Payload(text=text)
        self.builder.add(Record(key=key, agent=self.agent, kind=kind, preview=text or "", **fields))
        return key

    def reply(self, text, tokens=10, *, start=None, end=None, **fields):
        """Gives the keys of the request and of its reply."""
        key, count = f"{self.agent}/request/{len(self._payloads)}", len(self._payloads)
        fields = {
            "usage": Usage(tokens, output_tokens=1),
            "status": "ok",
            "start": start,
            "end": end,
        } | fields
        self.builder.put_request(Request(key=key, agent=self.agent, result=f"{self.agent}/{count}", **fields))
        return key, self.add("assistant", text, request=key, start=start, end=end)

    def call(self, request, call_id, arguments="{}", result="done", kind="tool", **fields):
        payload = Payload(arguments=arguments, result=result)
        return self.add(kind, payload=payload, request=request, call_id=call_id, name="run", **fields)

    def payload(self, entity):
        return self._payloads.get(entity.key, Payload())

    def texts(self, records):
        return (self.payload(record).searched(record.kind) for record in records)

    def model_input(self, request, attempt):
        return ModelInput(None, [], None, "partial", ["the whole input"])


class _Log:
    id, name, poll_seconds = "session-handmade", "handmade", 1.0

    def __init__(self, agents, images):
        self._agents, self.image = agents, images.get

    def holds(self, path):
        return False

    def read(self):
        return Reading([(agent, agent.builder) for agent in self._agents])


def session_of(*agents, images=None):
    return tl.Session(Store(_Log(agents, images or {})))


def rewound():
    """Two branches, of which the first parts from the second, and a live path."""
    agent = Agent()
    agent.add("user", "Name a fruit.")
    _, first = agent.reply("Apple.")
    agent.add("user", "Another.")
    _, second = agent.reply("Pear.")
    agent.add("user", "A third.")
    agent.reply("Plum.")
    agent.builder.rewind(second)
    agent.add("user", "A red one.")
    agent.reply("Cherry.")
    agent.builder.rewind(first)
    agent.add("user", "Now a nut.")
    agent.reply("Hazel.")
    return agent
