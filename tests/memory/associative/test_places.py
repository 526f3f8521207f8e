from random import Random

from memory_bandit import Tile, tiles_by_address
from memory_bandit.memory.associative import spatial
from memory_bandit.testing import call
from tests.memory.associative.worlds import Run, watcher

SHOW = "/associative/show_places"
STOVE = Tile("town:home:kitchen:stove", position=(1, 2), collision=True)
BED = Tile("town:home:bedroom:bed", position=(5, 2))
PARK = Tile("town:park")


def shown(*views):
    """The tool's result in each turn, for pairs of a view and an address."""
    replies = [call(SHOW, address=address) for _, address in views]
    run = Run(watcher(*(view for view, _ in views), main=[SHOW]), *replies)
    return [event["result"].splitlines() for event in run.calls(SHOW)]


def test_the_tree_grows_and_the_model_can_read_it():
    none, first, second, part = shown(([], ""), ([STOVE], ""), ([BED, PARK], ""), ([], "Town:Park"))
    kitchen = ["    kitchen", "      stove at (1, 2), blocks the way"]
    assert none == ["You have seen no places yet."]
    assert first[1:] == ["town", "  home", *kitchen]
    assert second[1:] == [
        "town",
        "  home",
        "    bedroom",
        "      bed at (5, 2)",
        *kitchen,
        "  park",
    ]
    assert part[1:] == ["  park"]


def test_an_unknown_address_is_answered_with_the_nearest():
    run = Run(watcher([PARK], main=[SHOW]), call(SHOW, address="town:prak"))
    assert 'The nearest is "town:park"' in run.calls(SHOW)[0]["result"]


def test_a_large_tree_is_shown_by_its_upper_levels():
    view = [Tile(f"w:s{sector}:a{arena}") for sector in range(2) for arena in range(50)]
    whole, part = shown((view, ""), ([], "w:s1"))
    assert whole[1:-1] == ["w", "  s0", "  s1"] and whole[-1].startswith("(100 more")
    assert len(part[1:]) == 51


def test_an_object_is_forgotten_when_its_tile_is_seen_without_it():
    places = spatial.extended([], [STOVE, BED])
    places = spatial.extended(places, [Tile("town:home:kitchen", position=(1, 2))])
    addresses = {place["address"] for place in places}
    assert BED.address in addresses and STOVE.address not in addresses


def test_the_tree_is_bounded_and_never_loses_a_parent(monkeypatch):
    monkeypatch.setattr(spatial, "MAX_PLACES", 25)
    random, places = Random(0), []
    for _ in range(300):
        paths = [random.choices("abc", k=random.randint(1, 4)) for _ in range(4)]
        view = [Tile(":".join(path), position=(random.randrange(9), 0)) for path in paths]
        places = spatial.extended(places, view)
        addresses = {place["address"] for place in places}
        assert len(addresses) == len(places) <= 25
        assert {tile.address for tile in view} <= addresses
        assert {address.rpartition(":")[0] for address in addresses} <= {"", *addresses}
        assert all(len(place["positions"]) <= spatial.POSITIONS_KEPT for place in places)


def test_the_index_finds_tiles_at_every_level():
    index = tiles_by_address([STOVE, BED, PARK])
    assert index["town"] == [STOVE, BED, PARK]
    assert index["town:home"] == [STOVE, BED]
    assert index["town:home:kitchen:stove"] == [STOVE]
