import json
import sys

import pytest

from memory_bandit.builtin.maze.baseline.model import BaselinePlayer
from memory_bandit.cli.main import main
from tests.builtin.maze.game import BAD_MAPS


@pytest.fixture
def run_maze(monkeypatch, capsys):
    def run(*options):
        monkeypatch.setattr(sys, "argv", ["mbw", "run", "maze", "--json", *map(str, options)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr()

    return run


@pytest.mark.parametrize(("text", "message"), BAD_MAPS.values(), ids=BAD_MAPS)
def test_a_bad_map_is_refused_before_any_model_call(run_maze, tmp_path, monkeypatch, text, message):
    asked = []
    monkeypatch.setattr(BaselinePlayer, "_generate", lambda *args, **_: asked.append(args))
    path = tmp_path / "bad.txt"
    path.write_text(text, encoding="utf-8")
    status, printed = run_maze("--map", path)
    assert (status, asked) == (2, [])
    assert f"{path}, {message}" in printed.err


def test_a_size_out_of_range_is_refused(run_maze):
    status, printed = run_maze("--size", "9999x9999")
    assert status == 2
    assert "too large" in printed.err


def test_a_map_file_is_played(run_maze, tmp_path):
    (tmp_path / "map.txt").write_bytes("△Ｓ◎\r\n■■Ｇ\r\n".encode("cp932"))
    status, printed = run_maze("--map", tmp_path / "map.txt", "--shuffle")
    result = json.loads(printed.out)
    assert (status, result["status"], result["turns"], result["score"]) == (0, "done", 4, 100)
