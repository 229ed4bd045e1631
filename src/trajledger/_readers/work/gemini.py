"""How the calls and requests of Gemini CLI, and of its fork Qwen Code, ended."""

import re

from ..._model.entities import Status
from ..core.dialects import failure_in
from ..core.harnesses import REJECTED
from ..core.messages import Message, text_of
from ..values import Json, text

STATUSES: dict[str | None, Status] = {"success": "ok", "error": "error", "cancelled": "cancelled"}
# These show another program's output, which may say anything.
_RELAYS = ("run_shell_command", "mcp_")
_FAILED = re.compile(
    r"Error(?::| (?:checking|performing|preparing|presenting|reading|saving|writing)\b)"
    r"|Permission denied writing|No space left on device|Target is a directory"
)


def api_error(said: str) -> Message:
    failure = failure_in(said.removeprefix("[API Error: ").removesuffix("]"))
    return Message("assistant", preview=str(failure), status="error", failure=failure, is_sent=False)


def status_of(result: Message, tool: str | None, told: Json) -> Status:
    """Under an editor, a rejection is logged as an error, and a tool's own failure as a success."""
    status, shown = STATUSES.get(text(told, "status"), result.status), text(told, "resultDisplay") or ""
    if status == "error" and REJECTED.match(text_of(result.blocks)):
        return "cancelled"
    is_output = (tool or "").startswith(_RELAYS) and not shown.startswith("Error: MCP tool")
    return "error" if status == "ok" and not is_output and _FAILED.match(shown) else status
