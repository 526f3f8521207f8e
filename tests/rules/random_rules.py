"""Rules with random keys."""

from tests.rules.judge import A_HAS_RUN, NO_TWO_FOUND, NO_TWOS, no_ones, only_once, whole_results
from tests.rules.world import NAMES

PAIRINGS = [{"x": "x"}, {"x": "y"}, {"x": "x", "y": "y"}]


def random_requires(rng, keys, names=NAMES):
    chosen = rng.sample(keys, rng.randint(1, 3))
    return {
        key: [random_rule(rng, key, names) for _ in range(rng.choice([1, 1, 2]))] for key in chosen
    }


def random_rule(rng, key, names):
    others = [name for name in names if name not in key.split(" OR ")]
    kinds = [_after, _after, _check] + [_where, _at_most, _not_after] * (key != "reply")
    rule = rng.choice(kinds)(rng, key, others)
    if rng.random() < 0.2:
        rule |= {"name": f"rule {rng.randrange(99)}", "reason": "It is the policy."}
    return rule | ({"mode": "shadow"} if rng.random() < 0.1 else {})


def _scope(rng):
    return {"within": rng.choice(["thread", "thread", "turn"])}


def _check(rng, key, others):
    return {"check": rng.choice([no_ones, whole_results, *[only_once] * (3 if key == "c" else 0)])}


def _after(rng, key, others):
    groups = [
        " OR ".join(rng.sample(others, rng.choice([1, 1, 2][: len(others) + 1]))) for _ in "ab"
    ]
    rule = {"after": groups[: rng.choice([1, 1, 2])]} | _scope(rng)
    if key != "reply" and rng.random() < 0.5:
        rule["same"] = rng.choice(PAIRINGS)
    if rng.random() < 0.5:
        rule["since"] = rng.sample([*others, key.split()[0]][: len(NAMES)], rng.choice([1, 2]))
    return rule | (_check(rng, key, others) if rng.random() < 0.2 else {})


def _where(rng, key, others):
    if rng.random() < 0.4:
        return {"after": [rng.choice(others)], "same": {"x": "x"}, "where": NO_TWO_FOUND}
    return {"where": rng.choice([NO_TWOS, *A_HAS_RUN])}


def _at_most(rng, key, others):
    rule = {"at_most": rng.randint(1, 4)} | _scope(rng)
    rule |= rng.choice([{}, {"per": ["x"]}, {"per": ["x", "y"]}])
    return rule | rng.choice([{}, {"of": "x"}])


def _not_after(rng, key, others):
    rule = {"not_after": rng.sample(others, 1)} | _scope(rng)
    return rule | ({"same": rng.choice(PAIRINGS)} if rng.random() < 0.6 else {})
