"""The sessions that the fixtures tell."""

from ..writer import Json
from .current import Agent
from .legacy import array_run, journal_run, step_run
from .model import Call, Tokens, user
from .session import Session

_SKILL = user("Skill: harvest statistics") | {
    "additional_kwargs": {"durable_context_channel": "active_skills"}
}


def _shell(call_id: str, command: str, result: str, takes: int = 400, failed: bool = False) -> Call:
    return Call(call_id, "run_shell", {"command": command}, result, failed, takes)


def _task(call_id: str, label: str, prompt: str, result: str, takes: int) -> Call:
    return Call(call_id, "task", {"description": label, "prompt": prompt}, result, takes=takes)


def current() -> Session:
    session = Session(1, "Compare the apple and pear harvests")
    listing = _shell("call_0", "ls harvest", "apples.csv\npears.csv")
    step_run(session, 0, "Which harvest files are there?", Tokens(210, None, None, 14), listing, timed=False)

    prompt = "Compare the apple and pear harvests, and look for late frosts."
    run = session.begin(prompt, 20_000)
    main = Agent(session, run, 20_000, [_SKILL, user(prompt)])
    apples = _task("call_apples", "Apple harvest", "Total apples.csv.", "Apples: 1,840 kg.", 4200)
    pears = _task("call_pears", "Pear harvest 梨", "Total pears.csv.", "pears.csv has no weights.", 5300)
    main.ask()
    main.reply("", Tokens(900, 0, None, 70, 25), apples, pears, thought="The two files are independent.")
    _children(main, apples, pears)

    main.ask()
    main.overflow()
    del main.talk.history[0]
    main.ask()
    frosts = Call(
        "call_frosts", "mcp__weather__frosts", {"place": "Elm Farm", "api_key": "k-1"}, "Frost on 2 May."
    )
    progress = ("reading 50%\n", "reading 100%\n")
    plot = Call(
        "call_plot", "run_shell", {"command": "python plot.py"}, "Wrote yield.png", False, 1500, progress
    )
    main.reply("I will check the weather\u2028and draw it.", Tokens(1100, 768, None, 48, 0), frosts, plot)
    main.ask()
    main.reply("Apples gave **1,840 kg**. The pears were never weighed.", Tokens(1250, 1024, None, 22))
    session.plain(run, main.time + 20, {"type": "run.completed"})

    run = session.begin("Plot it again, by week.", 40_000)
    main = Agent(session, run, 40_000, [*main.talk.history, user("Plot it again, by week.")])
    main.ask()
    main.reply(
        "", Tokens(1400, 1152, None, 19), _shell("call_plot", "python plot.py --weekly", "Wrote weekly.png")
    )
    main.ask()
    failed = {"type": "run.failed", "errorCode": "rate_limited", "error": "The provider refused the request."}
    session.plain(run, main.time + 700, failed)
    return session


def _children(main: Agent, apples: Call, pears: Call) -> None:
    first = main.spawn(apples, 20_800)
    first.ask()
    total = _shell("call_a1", "python total.py apples.csv", "1840", 2100)
    first.reply("", Tokens(640, 0, 600, 31), total, thought="Sum the last column.", anthropic=True)
    first.ask()
    # More fresh input than cache: only the message's form tells that the cache is left out.
    first.reply(apples.result, Tokens(1300, 600, 0, 12), anthropic=True)
    first.report("completed")

    second = main.spawn(pears, 21_057, verified=False)
    second.ask()
    second.reply(
        "",
        Tokens(380, None, None, 24),
        _shell("call_p1", "python total.py pears.csv", "KeyError: 'kg'", 2900, True),
    )
    second.ask()
    second.reply(pears.result, None, thought="The column is absent.")
    second.report("completed")


def legacy() -> Session:
    session = Session(2, "Old orchard notes")
    frosts = Call("old_1", "mcp__weather__frosts", {"place": "Elm Farm"}, "None recorded.")
    notes = _shell("old_2", "cat notes.md", "Pruned in March.")
    array_run(session, 0, "Were there frosts?", frosts, "Read the notes", notes)
    counted = _shell("seg_1", "wc -l trees.csv", "212 trees.csv")
    broken = _shell("seg_2", "python map.py", "ImportError: no module named maps", failed=True)
    step_run(
        session, 10_000, "Count and map the trees.", Tokens(520, 0, None, 41), counted, broken, timed=True
    )
    oldest = _shell("jr_1", "sort -k2 trees.csv", "Bramley, 1962")
    journal_run(
        session, 20_000, "Which tree is oldest?", "Sort by planting year.", Tokens(610, 512, None, 20), oldest
    )
    return session


def short() -> tuple[Session, Json]:
    """Two requests, and the blob of the second response, which has no usage to lose."""
    session = Session(3, "A short session")
    main = Agent(session, session.begin("How many rows?", 0), 0, [user("How many rows?")])
    main.ask()
    main.reply("", Tokens(300, None, None, 18), _shell("call_1", "wc -l rows.csv", "14 rows.csv"))
    main.ask()
    main.reply("Fourteen.", None)
    return session, main.last_action


def long(turns: int) -> Session:
    """Five entries a turn. The history stays short, so that the size is linear."""
    session = Session(4, "A long session")
    main = Agent(session, session.begin("Weigh every crate.", 0), 0, [user("Weigh every crate.")])
    for turn in range(turns):
        del main.talk.history[1:-2]
        main.ask()
        main.reply(
            f"Crate {turn}.", Tokens(400, 256, None, 20), _shell(f"call_{turn}", f"weigh {turn}", "19 kg")
        )
    return session
