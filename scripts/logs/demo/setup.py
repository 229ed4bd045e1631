"""What the demo's agent is told before it starts."""

from ..writer import Tool, context

SYSTEM = """\
You are a coding agent working on a small online tea shop.

This session is synthetic. A script wrote it as trajledger's demo: no model was called, no command was run,
and the shop, its data and its measurements are made up.

## How to work
- Measure before you change anything, and again afterwards.
- Read a file before you edit it. Make the smallest change that solves the problem.
- Keep a todo list for work of more than three steps.
- Hand independent questions to sub-agents, and carry on while they work.
- Answer in the language of the question.

## Databases
- You may change staging. Production is out of bounds.
- Every migration has a way back.
"""
DATABASE_RULES = """
## The postgres server
- Prefer `mcp__postgres__query` to psql for reading. It is read-only and returns JSON.
- Add a LIMIT to any query that could return more than 100 rows.
"""
_PATH = "Path from the project's root."
TOOLS = (
    Tool(
        "bash",
        "Run a shell command in the project and return what it prints.",
        {"command": "The command line.", "description": "What it is for, in a few words."},
    ),
    Tool("read", "Show a text file with line numbers, or a picture.", {"file_path": _PATH}),
    Tool("write", "Create a file, or overwrite one.", {"file_path": _PATH, "content": "The whole file."}),
    Tool(
        "edit",
        "Swap one passage of a file for another.",
        {
            "file_path": _PATH,
            "old_string": "Text that occurs exactly once.",
            "new_string": "What goes in its place.",
        },
    ),
    Tool("grep", "List the lines of the project that match a pattern.", {"pattern": "A regular expression."}),
    Tool("glob", "List the files whose paths match a pattern.", {"pattern": "For example, tests/*.py."}),
    Tool("todo_write", "Replace the todo list.", {"todos": "Every item, with its status."}),
    Tool(
        "subagent",
        "Start another agent in the background. Its answer arrives as a notice.",
        {"description": "A short label.", "prompt": "The task, complete in itself."},
    ),
    Tool(
        "run_code",
        "Run TypeScript that calls the other tools through `tools`.",
        {"code": "The body of an async function.", "description": "What it is for, in a few words."},
    ),
)
QUERY = Tool("mcp__postgres__query", "Run a read-only query on staging.", {"sql": "One SELECT statement."})
INSTRUCTIONS = context(
    "agent-instructions",
    """\
# AGENTS.md
- Python 3.12, PostgreSQL 16. Check with `pytest -q`, `ruff check .` and `mypy shop`.
- Migrations are numbered SQL files in `migrations/`. `make migrate` applies them to staging.
- Money is an integer number of cents, never a float.
- 面向顾客的文案需要同时提供中文和英文。""",
    "instructions",
)
RUNTIME = context(
    "runtime-context", "Directory /teashop, branch fast-checkout. Writes are limited to the project."
)
