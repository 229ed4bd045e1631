"""Charts that the notebook draws with its own Vega. Altair's default renderer fetches one from a CDN."""

import base64
import sys
from typing import Any, NamedTuple

import altair as alt
import vl_convert

# The newest that JupyterLab draws. These charts use nothing later.
_MIME_TYPE = "application/vnd.vegalite.v5+json"
_SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"
_PICTURE_SCALE = 2


class Picture(NamedTuple):
    base64: str
    width: int
    height: int


def picture_of(spec: dict[str, Any]) -> Picture | None:
    """For viewers that have no Vega, such as nbconvert and GitHub."""
    try:
        png = vl_convert.vegalite_to_png(spec, scale=_PICTURE_SCALE, allowed_base_urls=[])
    # The user may have added data from a URL, which only the browser may fetch.
    except ValueError:
        return None
    width, height = (int.from_bytes(png[at : at + 4]) // _PICTURE_SCALE for at in (16, 20))
    return Picture(base64.b64encode(png).decode(), width, height)


class _Offline:
    def _repr_mimebundle_(self: Any, *args: Any, **options: Any) -> Any:
        # Colab has no Vega of its own.
        if alt.renderers.active != "default" or "google.colab" in sys.modules:
            return super()._repr_mimebundle_(*args, **options)  # type: ignore[misc]
        spec = self.to_dict(context={"pre_transform": False}) | {"$schema": _SCHEMA}
        embedding = {"scaleFactor": 2, **alt.renderers.options.get("embed_options", {})}
        data, metadata = (
            {_MIME_TYPE: spec, "text/plain": "<Altair chart>"},
            {_MIME_TYPE: {"embed_options": embedding}},
        )
        if picture := picture_of(spec):
            return data | {"image/png": picture.base64}, metadata | {"image/png": {"width": picture.width}}
        return data, metadata

    def __and__(self, other: Any) -> Any:
        return VConcatChart(**super().__and__(other)._kwds)  # type: ignore[misc]

    def __or__(self, other: Any) -> Any:
        return HConcatChart(**super().__or__(other)._kwds)  # type: ignore[misc]


class LayerChart(_Offline, alt.LayerChart):
    pass


class VConcatChart(_Offline, alt.VConcatChart):
    pass


class HConcatChart(_Offline, alt.HConcatChart):
    pass
