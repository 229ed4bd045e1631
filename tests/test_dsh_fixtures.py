"""What holds for the fixtures of DeepSeek Harness alone."""

import pytest

from tests.support import every_case, fixture


@every_case
def test_a_request_has_one_reply_and_a_source_of_events(name):
    session = fixture(name)
    assert session.records.query("kind == 'assistant'")["request"].dropna().is_unique
    for key in [*session.records["key"], *session.requests["key"]]:
        assert all("type" in event for event in session.detail(key)["raw"])


@pytest.mark.parametrize("name", ["v0", "v1", "v2", "v3"])
def test_every_format_tells_the_same_story(name):
    def story(session):
        told = session.records.query("kind in ('user', 'assistant', 'tool')")
        return told[["turn", "kind", "name", "preview", "result_preview", "status"]].to_csv(index=False)

    assert story(fixture(name)) == story(fixture("v4"))
