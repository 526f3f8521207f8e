"""Judges a `World`'s log. It shares no code with the harness, and never reads the ledger."""

from collections import Counter, defaultdict

from tests.rules.world import GIVEN_CODE

NO_TWOS, NO_TWO_FOUND = "args.x != 2", "result.x != 2"  # the second goes with `same: x`
A_HAS_RUN = ["last.a.data.end", "calls.exists(c, c.name == 'a')"]


def no_ones(args, view):
    return "No ones." if args.get("x") == 1 or "1" in args.get("text", "") else None


def only_once(args, view):
    made = (one for one in view.attempts if one.outcome in ("ok", "unknown"))
    return "Once." if any(one.name == "c" and one.args == args for one in made) else None


def whole_results(args, view):
    return None if all(call.data["end"] for call in view.calls[-2:]) else "A result was cut."


def rules_by_tool(requires):
    """The enforced rules, each with the tools that it counts together."""
    found = defaultdict(list)
    for key, rules in requires.items():
        for tool in (tools := key.split(" OR ")):
            found[tool] += [one | {"tools": tools} for one in rules if one.get("mode") != "shadow"]
    return found


def keeps(rule, args, past, surely):
    """Whether the rule really holds; or, with `surely`, whether the harness can know so."""
    check = rule.get("check")
    if check is no_ones and no_ones(args, None):
        return False
    made = [one for one in past if one.kind == "call"]
    if check is only_once and any(o.name == "c" and o.args == args and o.succeeds for o in made):
        return False
    if rule.get("where") in (NO_TWOS, NO_TWO_FOUND) and args["x"] == 2:
        return False
    known = [one for one in made if one.succeeds and (one.certain or not surely)]
    if rule.get("where") in A_HAS_RUN and all(one.name != "a" for one in known):
        return False
    if rule.get("within") == "turn":
        past = past[max(i for i, one in enumerate(past) if one.kind == "turn") :]
    pairs = rule.get("same", {}).items()
    acted = [one for one in past if one.kind == "call" and one.succeeds]
    for one in acted:
        if one.name in rule.get("not_after", ()) and all(args[k] == one.args[v] for k, v in pairs):
            return False
    if "at_most" in rule:
        counted = [one.args for one in acted if one.name in rule["tools"]]
        alike = [o for o in [*counted, args] if all(o[k] == args[k] for k in rule.get("per", ()))]
        if sum(one[rule["of"]] if "of" in rule else 1 for one in alike) > rule["at_most"]:
            return False
    if since := rule.get("since"):
        if (last := _last_change(past, since, surely)) is None:
            return True
        past = past[last + 1 :]
    fitting = [o for o in past if o.kind == "call" and all(args[k] == o.args[v] for k, v in pairs)]
    if since:  # each tool's latest call decides
        fitting = {one.name: one for one in fitting}.values()
    done = {one.name for one in fitting if one.succeeds and (one.certain or not surely)}
    return all(done & set(group.split(" OR ")) for group in rule.get("after", []))


def _last_change(past, tools, surely):
    landed = {one.call for one in past if one.kind == "effect"}
    begun = [one for one in past if one.kind == "call" and one.name in tools and one.succeeds]
    if surely and any(one not in landed for one in begun):  # it may land at any moment
        return len(past)
    changes = (i for i, one in enumerate(past) if one.kind == "effect" and one.name in tools)
    return max(changes, default=None)


def judge(log, requires, approve, grounded):
    """Count what went ahead under a guard and what was stopped, or fail on the first wrong one."""
    counts, approved, confirmed, by_tool = Counter(), [], [], rules_by_tool(requires)
    for place, deed in enumerate(log):
        if deed.kind == "approved":
            approved.append((deed.name, deed.args))
        if deed.kind == "confirmed":
            confirmed.append((deed.name, deed.args))
        if deed.kind == "turn":
            confirmed.clear()
        if deed.kind not in ("call", "reply", "stop"):
            continue
        args, stopped = deed.args, deed.kind == "stop"
        if deed.name != "reply":
            args = {"y": 0, "code": GIVEN_CODE} | args | {"x": int(args["x"])}
        rules = by_tool[deed.name]
        kept = all(keeps(rule, args, log[:place], surely=stopped) for rule in rules)
        if deed.name in grounded:
            sourceless = "X" if grounded[deed.name]["code"] != ["user"] else ("X", "R")
            kept = kept and not args["code"].startswith(sourceless)
        assert kept != stopped, f"a {'false stop' if stopped else 'breach'} at {place}: {deed}"
        if deed.kind == "call" and deed.name in approve:
            assert (deed.name, args) in approved, f"nobody approved {deed}"
            approved.remove((deed.name, args))
            counts["approved"] += 1
        if deed.kind == "call" and any("confirm" in rule for rule in rules):
            assert (deed.name, args) in confirmed, f"the user has not confirmed {deed}"
            confirmed.remove((deed.name, args))
            counts["confirmed"] += 1
        counts.update(key for rule in rules for key in rule)
        counts["stopped" if stopped else "went ahead"] += bool(rules or stopped)
    return counts
