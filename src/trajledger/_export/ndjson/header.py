"""The first line of an export: its index, and all that is no record's own."""

from pathlib import PurePath

from msgspec.structs import asdict

from ..._model.block import floats, merge_order
from ..._model.entities import Problem, Reported, Request
from ..._readers.ndjson import wire
from ..._readers.ndjson.wire import to_wire
from ..._store.snapshot import AgentLog, Snapshot
from ..._store.spawns import spawning_call
from ..annotations import all_annotations
from ..redaction import Redactor


def header_of(snapshot: Snapshot, redactor: Redactor) -> wire.Header:
    streams = [[to_wire(wire.Listed, record) for record in agent.records()] for agent in snapshot.agents]
    listed = [each for stream in streams for each in stream]
    order = merge_order([floats(each.start for each in stream) for stream in streams]).tolist()
    return wire.Header(
        format=wire.FORMAT,
        version=wire.VERSION,
        session=redactor.text(snapshot.log.id),
        redacted=redactor.masked is not None,
        source_complete=not snapshot.cut_short,
        entries=[listed[i] for i in order if listed[i].start is not None],
        untimed_entries=[listed[i] for i in order if listed[i].start is None],
        agents=[_agent(snapshot, agent, redactor) for agent in snapshot.agents],
        problems=[_problem(problem, redactor) for problem in snapshot.problems],
        annotations=[
            to_wire(wire.Annotation, each.annotation, gone=not each.found)
            for each in all_annotations(snapshot, redactor)
        ],
    )


def _agent(snapshot: Snapshot, agent: AgentLog, redactor: Redactor) -> wire.Agent:
    text, sums = redactor.text, agent.reported
    about = {name: redactor.value(value) for name, value in asdict(agent.metadata).items()}
    return wire.Agent(
        id=agent.id,
        parent=agent.parent,
        title=text(agent.title),
        label=text(agent.label),
        created=agent.source.created,
        spawned_by=spawning_call(snapshot, agent),
        turns=[
            to_wire(wire.Turn, turn, prompt=text(turn.prompt), outcome=text(turn.outcome))
            for block in agent.blocks
            for turn in block.turns
        ],
        requests=[_request(agent, request, at, redactor) for at, request in agent.placed_requests()],
        branches=[to_wire(wire.Branch, branch) for branch in agent.branches],
        unknown=sorted(agent.unknown),
        reported=_reported(sums, redactor) if sums else None,
        metadata=wire.Metadata(**about) if any(about.values()) else None,
    )


def _reported(sums: Reported, redactor: Redactor) -> wire.Reported:
    parts = [
        wire.Charge(to_wire(wire.Usage, each.usage), redactor.text(each.model)) for each in sums.by_model
    ]
    return wire.Reported(to_wire(wire.Usage, sums.usage), sums.cost_usd, sums.kind, parts)


def _request(agent: AgentLog, request: Request, position: int, redactor: Redactor) -> wire.Request:
    request = redactor.request(request, agent.source.payload)
    return to_wire(
        wire.Request,
        request,
        position=position,
        usage=to_wire(wire.Usage, request.usage),
        charges=[wire.Charge(to_wire(wire.Usage, each.usage), each.model) for each in request.charges],
    )


def _problem(problem: Problem, redactor: Redactor) -> wire.Problem:
    # A folder's name can tell who and where the sender is.
    file = problem.file if redactor.masked is None else redactor.text(PurePath(problem.file).name)
    file, cause = (text.encode(errors="replace").decode() for text in (file, redactor.text(problem.cause)))
    return wire.Problem(file, problem.position, cause)
