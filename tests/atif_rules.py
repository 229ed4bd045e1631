"""What the models and the validator of harbor 0.26.0 demand of ATIF v1.7. A field with `!` is required."""

import json
from datetime import datetime

NUMBER, MESSAGE = (int, float), (str, list)
SHAPES = {
    "trajectory": {
        "schema_version!": str,
        "agent!": "agent",
        "steps!": ["step"],
        "final_metrics": "final",
        "session_id": str,
        "trajectory_id": str,
        "notes": str,
        "subagent_trajectories": ["trajectory"],
    },
    "agent": {"name!": str, "version!": str, "model_name": str, "tool_definitions": [dict]},
    "step": {
        "step_id!": int,
        "source!": str,
        "message!": MESSAGE,
        "timestamp": str,
        "model_name": str,
        "reasoning_content": str,
        "tool_calls": ["call"],
        "observation": "observation",
        "metrics": "metrics",
        "is_copied_context": bool,
        "llm_call_count": int,
    },
    "call": {"tool_call_id!": str, "function_name!": str, "arguments!": dict},
    "observation": {"results!": ["result"]},
    "result": {"source_call_id": str, "content": MESSAGE, "subagent_trajectory_ref": ["reference"]},
    "reference": {"trajectory_id!": str},
    "metrics": {"prompt_tokens": int, "completion_tokens": int, "cached_tokens": int, "cost_usd": NUMBER},
    "final": {
        "total_prompt_tokens": int,
        "total_completion_tokens": int,
        "total_cached_tokens": int,
        "total_cost_usd": NUMBER,
        "total_steps": int,
    },
    "text": {"type!": str, "text!": str},
    "image": {"type!": str, "source!": "source"},
    "source": {"media_type!": str, "path!": str},
}
WITHOUT_EXTRA = ("observation", "text", "image", "source")
AGENT_ONLY = {"model_name", "reasoning_content", "tool_calls", "metrics"}
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def checked(path):
    document = json.loads(path.read_bytes())
    assert _depth(document) < 200
    _check_shape(document, "trajectory")
    for trajectory in trajectories(document):
        assert trajectory["schema_version"] == "ATIF-v1.7"
        children = [child["trajectory_id"] for child in trajectory.get("subagent_trajectories", [])]
        assert len(set(children)) == len(children)
        assert trajectory["steps"]
        for number, step in enumerate(trajectory["steps"], 1):
            assert step["step_id"] == number
            _check_step(step, children, path.parent)
    return document


def trajectories(document):
    yield document
    for child in document.get("subagent_trajectories", []):
        yield from trajectories(child)


def results_of(step):
    return step.get("observation", {}).get("results", [])


def _depth(value):
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, items), default=0)


def _check_shape(value, shape):
    if isinstance(shape, list):
        assert isinstance(value, list)
        for item in value:
            _check_shape(item, shape[0])
    elif isinstance(shape, str):
        fields = SHAPES[shape] | ({} if shape in WITHOUT_EXTRA else {"extra": dict})
        assert {name[:-1] for name in fields if name.endswith("!")} <= set(value)
        for name, item in value.items():
            _check_shape(item, fields.get(f"{name}!") or fields[name])
    else:
        assert type(value) in (shape if isinstance(shape, tuple) else (shape,))


def _check_step(step, children, folder):
    assert step["source"] in ("system", "user", "agent")
    assert step["source"] == "agent" or not AGENT_ONLY & set(step)
    assert step.get("llm_call_count") != 0 or not {"metrics", "reasoning_content"} & set(step)
    if "timestamp" in step:
        datetime.fromisoformat(step["timestamp"])
    ids = [call["tool_call_id"] for call in step.get("tool_calls", [])]
    assert len(set(ids)) == len(ids)
    for result in results_of(step):
        assert result.get("source_call_id") in (None, *ids)
        assert {each["trajectory_id"] for each in result.get("subagent_trajectory_ref", [])} <= set(children)
    for content in (step["message"], *(result.get("content") for result in results_of(step))):
        for part in content if isinstance(content, list) else ():
            _check_shape(part, part["type"])
            if part["type"] == "image":
                assert part["source"]["media_type"] in IMAGE_TYPES
                assert (folder / part["source"]["path"]).is_file()
