import json
import subprocess
import sys

import altair as alt

from trajledger._view.overview_spec import overview_spec


def test_the_spec_is_a_valid_altair_chart() -> None:
    assert isinstance(alt.Chart.from_json(overview_spec()), alt.LayerChart)


def test_shapes_come_from_named_datasets_and_colours_from_a_param() -> None:
    spec = json.loads(overview_spec())
    names = {layer["data"]["name"] for layer in spec["layer"] if "sequence" not in layer["data"]}
    assert names == {"guides", "peaks", "context", "bars", "estimates", "markers", "selection"}
    assert {param["name"] for param in spec["params"]} == {"colors", "marker_size", "brush"}
    assert "datasets" not in spec
    assert "#" not in overview_spec()


def test_the_many_shapes_have_no_scale() -> None:
    spec = json.loads(overview_spec())
    scaled = [
        layer["data"]["name"]
        for layer in spec["layer"]
        if any(channel.get("scale") for channel in layer.get("encoding", {}).values())
    ]
    assert scaled == ["selection"]
    assert spec["resolve"] == {"scale": {"x": "independent"}}


def test_the_users_altair_theme_does_not_reach_the_spec() -> None:
    with alt.theme.enable("dark"):
        themed = json.loads(overview_spec.__wrapped__())
    assert "usermeta" not in themed
    assert themed["config"] == {"aria": False, "view": {"stroke": None}}


def test_altair_is_not_imported_until_the_spec_is_wanted() -> None:
    code = "import sys, trajledger._view.overview_spec; print('altair' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
