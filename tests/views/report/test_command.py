import errno
import json
import os
import sys

import pytest

from memory_bandit.cli.main import main

pytestmark = pytest.mark.xdist_group("report")  # one worker plays the game


@pytest.fixture
def mbw_report(game, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mbw", "report", *arguments, "--db", str(game[0])])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr()

    return run


def test_the_same_thread_gives_the_same_page(mbw_report, game, tmp_path):
    (tmp_path / "迷路.HTML").write_text("old")
    status, printed = mbw_report("game", "-o", "迷路.HTML", "--json")
    assert (status, json.loads(printed.out)) == (0, {"thread": "game", "file": "迷路.HTML"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [game[1].read_bytes()]


@pytest.mark.parametrize(
    ("thread", "output", "cause"),
    [
        ("gam", "r.html", "Did you mean 'game'?"),
        ("game", "missing/r.html", "there is no folder"),
        ("game", "folder.html", "Is a directory"),
        ("game", "agent.yaml/r.html", "Not a directory"),
        ("game", "agent.yaml", "must end in .html"),
        ("game", "", "must end in .html"),
        ("game", "x" * 300 + ".html", "too long"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(mbw_report, tmp_path, thread, output, cause):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "agent.yaml").write_text("name: mine")
    status, printed = mbw_report(thread, "-o", output)
    assert status == 2
    assert cause in printed.err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["agent.yaml", "folder.html"]
    assert (tmp_path / "agent.yaml").read_text() == "name: mine"


def test_a_full_disk_leaves_the_old_page(mbw_report, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "r.html").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    status, printed = mbw_report("game", "-o", "r.html")
    assert (status, printed.err) == (2, "Error: Cannot write r.html: No space left on device.\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
