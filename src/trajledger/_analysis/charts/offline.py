"""Charts that the notebook draws with its own Vega. Altair's default renderer fetches one from a CDN."""

import base64
import sys
from typing import Any

import altair as alt
import vl_convert

# The newest that JupyterLab draws. These charts use nothing later.
_MIME_TYPE = "application/vnd.vegalite.v5+json"
_SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"
_PICTURE_SCALE = 2


def _picture(spec: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """For viewers that have no Vega, such as nbconvert and GitHub."""
    try:
        png = vl_convert.vegalite_to_png(spec, scale=_PICTURE_SCALE, allowed_base_urls=[])
    # The user may have added data from a URL, which only the browser may fetch.
    except ValueError:
        return {}, {}
    width = int.from_bytes(png[16:20]) // _PICTURE_SCALE
    return {"image/png": base64.b64encode(png).decode()}, {"image/png": {"width": width}}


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
        picture, size = _picture(spec)
        return data | picture, metadata | size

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
