"""Another program that has a database open. Connections of one process would share its memory."""

import subprocess
import sys
from contextlib import contextmanager

_SERVE = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("PRAGMA journal_mode = WAL")
database.execute(sys.argv[2])
print(flush=True)
sys.stdin.read()
database.close()
"""


@contextmanager
def running(path, statement):
    """What the statement changes stays in the write-ahead log until the end."""
    command = [sys.executable, "-c", _SERVE, path, statement]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline()
        yield
