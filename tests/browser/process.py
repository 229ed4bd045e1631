"""Run a server process for the length of a `with` block."""

import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

_START_SECONDS = 120
_STOP_SECONDS = 15

# Ignores the user's proxy, which cannot reach this machine's loopback.
direct = build_opener(ProxyHandler({}))


@contextmanager
def serve(
    command: Sequence[str], folder: Path, env: Mapping[str, str], find_url: Callable[[], str | None]
) -> Iterator[str]:
    """Run `command` in `folder` and yield its address once `find_url` gives one."""
    log = folder / "server.log"
    with log.open("wb") as sink:
        server = subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=sink, stderr=subprocess.STDOUT
        )
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not (url := find_url()):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{' '.join(command[:3])} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield url
    finally:
        server.terminate()
        try:
            server.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()
