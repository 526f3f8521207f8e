"""Map files, options and the generator."""

from random import Random

import pytest
from pydantic import ValidationError

from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.generator import generate
from memory_bandit.builtin.maze.maps.mapfile import CLASSIC, MAX_BYTES, parse_map
from memory_bandit.builtin.maze.options import MazeOptions
from memory_bandit.cli.choices import read_map
from memory_bandit.errors import InputError
from tests.builtin.maze.game import BAD_MAPS, random_map

ROWS = CLASSIC.split()
WIDE = grid.draw(ROWS)


def shortest(rows):
    return grid.moves_to_goal(rows, grid.find(rows, "S")[0], armed=False)


def flooded(rows, passable):
    """A plain flood fill, as a reference."""
    reached = grid.find(rows, "S")
    for point in reached:
        near = grid.neighbours(point)
        reached += [p for p in near if p not in reached and grid.tile(rows, p) in passable]
    return {grid.tile(rows, point) for point in reached}


@pytest.mark.parametrize(
    "data",
    [
        CLASSIC.encode(),
        CLASSIC.lower().replace("\n", " \t\r\n\r\n  ").encode("utf-8-sig"),
        CLASSIC.encode("utf-16"),
        WIDE.encode(),
        WIDE.encode("utf-16"),
        WIDE.replace("\n", "\u3000\r\n").encode("cp932"),
        WIDE.replace("Ｓ", "S").replace("Ｇ", "ｇ").replace("■", "＃").encode(),
    ],
    ids=range(7),
)
def test_a_file_is_read_as_people_save_it(tmp_path, data):
    (tmp_path / "map.txt").write_bytes(data)
    assert read_map(tmp_path / "map.txt").split() == ROWS


@pytest.mark.parametrize(("text", "rows"), [("ＳＧ", ["SG"]), ("Ｓ.G\n###", ["S.G", "###"])])
def test_a_few_symbols_are_enough_to_read_shift_jis(tmp_path, text, rows):
    (tmp_path / "map.txt").write_bytes(text.encode("cp932"))
    assert read_map(tmp_path / "map.txt").split() == rows


@pytest.mark.parametrize(("text", "message"), BAD_MAPS.values(), ids=BAD_MAPS)
def test_a_bad_map_is_refused_with_place_and_cause(tmp_path, text, message):
    path = tmp_path / "bad.txt"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as from_file:
        read_map(path)
    assert f"{path}, {message}" in str(from_file.value)
    with pytest.raises(ValidationError) as from_options:
        MazeOptions(map=text)
    assert message in str(from_options.value)


@pytest.mark.parametrize(("size", "cause"), [(3, "empty"), (MAX_BYTES + 1, "too large")])
def test_an_empty_or_huge_file_is_refused(tmp_path, size, cause):
    (tmp_path / "map.txt").write_text("\n" * size)
    with pytest.raises(InputError, match=f"map.txt: {cause}"):
        read_map(tmp_path / "map.txt")


def test_exactly_the_solvable_maps_are_accepted():
    random = Random(0)
    for _ in range(400):
        rows = random_map(random)
        passable = "S.G!B" if "!" in flooded(rows, "S.!") else "S.G!"
        if "G" in flooded(rows, passable):
            assert parse_map("\n".join(rows)) == rows
        else:
            with pytest.raises(InputError, match="unsolvable"):
                parse_map("\n".join(rows))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "big"}, "WIDTHxHEIGHT"),
        ({"size": "4x9"}, "too small"),
        ({"size": "9x202"}, "too large"),
        ({"size": "9x9", "map": "SG"}, "not both"),
        ({"shuffle": True, "orientation": 2}, "not both"),
        ({"orientation": 8}, "less than or equal to 7"),
        ({"quizz": False}, "Extra inputs"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValidationError, match=message):
        MazeOptions(**options)


def test_the_eight_orientations_differ_and_each_takes_28_moves():
    maps = {tuple(MazeOptions(orientation=n).rows(seed=0)) for n in range(8)}
    assert len(maps) == 8
    assert {shortest(rows) for rows in maps} == {28}
    assert {tuple(MazeOptions(shuffle=True).rows(seed)) for seed in range(60)} == maps


def test_the_seed_decides_a_generated_maze():
    options = MazeOptions(size="１２ × 9")
    assert options.size == "12x9"
    assert options.rows(1) == options.rows(1) != options.rows(2)


@pytest.mark.parametrize("width", [5, 6, 7, 10, 21])
@pytest.mark.parametrize("height", [5, 6, 13, 21, 60])
def test_a_generated_maze_needs_its_sword_and_is_short_enough(width, height):
    for seed in range(6):
        rows = generate(width, height, Random(seed))
        assert {len(row) for row in rows} == {width}
        assert len(rows) == height
        assert sorted("".join(rows).replace("#", "").replace(".", "")) == sorted("SGB!")
        assert "G" not in flooded(rows, "S.G!")
        assert shortest(rows) <= 4 * (width + height)
