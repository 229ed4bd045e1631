"""Sessions that grow in one direction: in the turns of one context, or in sub-agents."""

from pathlib import Path
from typing import Literal

from . import writer
from .claude_code.session import Session
from .claude_code.transcript import Call
from .codex.thread import Thread, command, spawn

Shape = Literal["turns", "agents"]

_USAGE = (1000, 0, 5)


def write_shape(program: str, shape: Shape, count: int, folder: Path) -> Path:
    """Each turn has a prompt, a call and a reply. With "agents", the call starts one. Returns the log."""
    files = WRITERS[program](shape, count)
    writer.save(files, folder)
    return folder / next(iter(files))


def _claude_code(shape: Shape, count: int) -> writer.Files:
    session = Session("shape")
    main = session.main
    for i in range(count):
        main.prompt(f"Count shelf {i}.")
        if shape == "agents":
            main.step(session.task(main, f"Shelf {i}", f"Look at shelf {i}.", lambda _: "Nine."))
        else:
            main.step(Call("Bash", {"command": f"ls shelf-{i}"}, "sencha"))
        main.step(say=f"Shelf {i} is counted.")
    return session.files()


def _codex(shape: Shape, count: int) -> writer.Files:
    threads = [main := Thread("shape", "paginated")]
    for i in range(count):
        main.ask(f"Count shelf {i}.")
        if shape == "agents":
            threads.append(child := main.child(f"Shelf {i}"))
            main.respond("", spawn(child, f"Look at shelf {i}."), usage=_USAGE)
            child.ask(f"Look at shelf {i}.", after=5)
            child.answer("Nine.", _USAGE)
        else:
            main.respond("", command(f"ls shelf-{i}", "sencha"), usage=_USAGE)
        main.answer(f"Shelf {i} is counted.", _USAGE)
    return {thread.path: thread.content() for thread in threads}


def _dsh(shape: Shape, count: int) -> writer.Files:
    log = writer.Log()
    for i in range(count):
        with log.turn(f"Count shelf {i}."):
            if shape == "agents":
                child, task = writer.spawn(log, f"Shelf {i}"), f"Look at shelf {i}."
                log.step(
                    writer.delegate(log, child, task, lambda own: own.step(say="Nine."), background=False)
                )
            else:
                log.step(writer.Call("bash", {"command": f"ls shelf-{i}"}, "sencha"))
            log.step(say=f"Shelf {i} is counted.")
    return writer.home(log)


WRITERS = {"Claude Code": _claude_code, "Codex": _codex, "dsh": _dsh}
