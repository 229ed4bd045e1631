"""One agent's payloads, redacted, as ATIF's content."""

from dataclasses import replace
from typing import Any

from msgspec.structs import asdict

from ..._model.entities import Record, Request
from ..._model.payload import Payload, Setup
from ..._readers.file_copies import without_file_copies
from ..._store.snapshot import AgentLog
from ..redaction import Redactor
from .images import ImageFolder
from .values import Json, known, shallow


class Content:
    def __init__(self, agent: AgentLog, redactor: Redactor, images: ImageFolder) -> None:
        self.agent, self.redactor, self._images = agent, redactor, images

    def payload(self, entity: Record | Request) -> Payload:
        """Pruned before redaction, so that only what is exported counts as masked."""
        whole = self.agent.source.payload(entity)
        unused: Json = dict.fromkeys(("state", "meta", "progress", "previous_setup"))
        result = without_file_copies(whole.result)
        return self.redactor.payload(
            replace(whole, result=result, raw=[], attempts=[], setup=Setup(), **unused)
        )

    def message(self, text: str | None, *payloads: Payload) -> Any:
        """Plain text, unless it has images."""
        parts = [part for each in payloads for image in each.images if (part := self._images.part(image.id))]
        return [*([{"type": "text", "text": text}] if text else []), *parts] if parts else text

    def extra(self, *payloads: Payload) -> Json:
        """What ATIF has no field for."""
        failure = next((each.failure for each in payloads if each.failure), None)
        images = (image for each in payloads for image in each.images if not self._images.part(image.id))
        return known(
            failure=failure and known(**asdict(failure)),
            missing_images=[
                known(name=image.name, media_type=self.redactor.text(image.media_type)) for image in images
            ],
            other_content=[shallow(value) for each in payloads for value in each.other],
        )
