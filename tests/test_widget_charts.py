import json

from scripts import charts
from scripts.bundle import JS


def test_the_written_specs_are_those_of_the_altair_charts():
    for file, spec in charts.specs().items():
        assert json.loads((JS / file).read_text()) == spec, "Run `python -m scripts.charts`."


def test_shapes_come_from_named_datasets_and_colours_from_a_param():
    spec = charts.overview().to_dict()
    names = {layer["data"]["name"] for layer in spec["layer"] if "sequence" not in layer["data"]}
    assert names == {"guides", "peaks", "context", "bars", "estimates", "markers", "selection"}
    assert {param["name"] for param in spec["params"]} == {"colors", "marker_size", "brush"}
    assert "datasets" not in spec
    assert "#" not in json.dumps(spec)


def test_the_many_shapes_have_no_scale():
    spec = charts.overview().to_dict()
    scaled = [
        layer["data"]["name"]
        for layer in spec["layer"]
        if any(channel.get("scale") for channel in layer.get("encoding", {}).values())
    ]
    assert scaled == ["selection"]
    assert spec["resolve"] == {"scale": {"x": "independent"}}
