"""Finds a model in the list that comes with genai-prices, however a log spells its name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# These run a model on the user's own machine, so its maker's price says nothing.
_SELF_HOSTED = re.compile(
    r"(^|/)(ollama|lm.?studio|llama.?cpp|llamafile|(hosted.?)?vllm|sglang|local.?ai)", re.IGNORECASE
)
# A context window, as in [1m], or how OpenRouter is to choose a host.
_SUFFIX = re.compile(r"(\[\w+\]|:(nitro|floor|exacto))+$", re.IGNORECASE)


def plain_name(model: str) -> str:
    """In lower case, and without the suffixes that leave its price alone."""
    return _SUFFIX.sub("", model[:500]).lower()


def is_free(model: str) -> bool:
    return plain_name(model).endswith(":free")


def listed(provider: str | None, model: str) -> "tuple[Provider, ModelInfo] | None":
    from genai_prices.data_snapshot import get_snapshot  # Slow to import.

    if _SELF_HOSTED.search(f"{provider}/{model}"):
        return None
    for seller, name in _spellings(provider, plain_name(model)):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, seller, None)
    return None


def _spellings(provider: str | None, model: str) -> Iterator[tuple[str | None, str]]:
    """A gateway that is not listed is taken to charge what the model's maker does, or else OpenRouter."""
    if provider:
        yield provider, model
    routed = "/".join(model.split("/")[-2:])
    while "/" in model:
        seller, _, model = model.partition("/")
        yield seller, model
    yield None, model
    # Bedrock's names, such as us.anthropic.claude-…
    if "anthropic." in model:
        yield "aws", model
    if "/" in routed:
        yield "openrouter", routed
