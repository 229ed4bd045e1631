"""An export is no more readable than the file that it replaces."""

import os
import stat

import pytest

import trajledger as tl
from tests.support import FIXTURES
from trajledger._export.files import drafting


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def existing(path, mode):
    path.touch()
    path.chmod(mode)
    return path


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
@pytest.mark.parametrize("export", ["to_html", "to_ndjson", "to_atif"])
def test_an_export_keeps_the_mode(tmp_path, export, mode):
    path = existing(tmp_path / "run", mode)
    getattr(tl.demo(), export)(path)
    assert (mode_of(path), path.stat().st_size > 0) == (mode, True)


def test_a_new_file_follows_the_umask(tmp_path):
    assert mode_of(tl.demo().to_ndjson(tmp_path / "run").path) == 0o644


def test_the_draft_is_private_while_it_is_written(tmp_path):
    with drafting(existing(tmp_path / "run", 0o600)):
        assert [mode_of(path) for path in tmp_path.iterdir()] == [0o600, 0o600]


def test_a_group_that_cannot_be_kept_hands_its_rights_to_no_other(tmp_path, monkeypatch):
    path, real = existing(tmp_path / "run", 0o640), os.stat

    def of_another_group(name, **options):
        facts = real(name, **options)
        return os.stat_result((*facts[:5], facts.st_gid + 1, *facts[6:])) if name == path else facts

    def refuse(*_):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", of_another_group)
        patch.setattr(os, "chown", refuse)
        with drafting(path):
            pass
    assert mode_of(path) == 0o600


def test_images_are_as_private_as_their_trajectory(tmp_path):
    tl.demo().to_atif(existing(tmp_path / "run.json", 0o600))
    assert mode_of(tmp_path / "run.images") == 0o700
    assert {mode_of(path) for path in (tmp_path / "run.images").iterdir()} == {0o600}


def test_parquet_files_stay_private(tmp_path):
    existing(tmp_path / "sessions.parquet", 0o600)
    tl.scan(FIXTURES / "claude-code").to_parquet(tmp_path)
    modes = [mode_of(path) for path in tmp_path.glob("*.parquet")]
    assert len(modes) > 1
    assert set(modes) == {0o600}
