"""A scripted player of `examples/writer`, behind the Gemini stand-in. It cites wrongly at first."""

from tests.support.gemini_standin import Reply
from tests.support.obedient import Obedient, owed

FOUND = "Beeswax burns slowly [@waxes.md], and candles are dipped or moulded [@methods.md]."


class Researcher:
    def __init__(self):
        chapters = ["Wax is old [@invented.md].", FOUND, FOUND, f"{FOUND} Again."]
        self.script = {
            "/paper/set_outline": [
                ("paper__set_outline", {"title": "Candles", "headings": ["Wax", "Wicks"]})
            ],
            "/paper/write_chapter": [("paper__write_chapter", {"text": t}) for t in chapters],
            "/paper/accept": [
                ("paper__send_back", {"chapter": 1, "problem": "Too thin."}),
                ("paper__accept", {}),
            ],
        }

    def __call__(self, request):
        if "You answer one question" in str(request.body["systemInstruction"]):
            return read(request)
        first = "".join(owed(request)[:1])
        if first == "research":
            tasks = ["Which waxes are used?", "How is a candle shaped?"]
            return Reply(calls=[("research", {"task": task}) for task in tasks])
        steps = self.script.get(first)
        return Reply(calls=[steps.pop(0)]) if steps else Obedient()(request)


def read(request):
    steps = [
        Reply(calls=[("search", {"query": "candle wax"})]),
        Reply(calls=[("read", {"source": name}) for name in ("waxes.md", "methods.md")]),
        Reply(calls=[("memory_new", {"title": "Wax and shaping", "text": FOUND})]),
        Reply("Wicks are hollow [@wicks.md]."),
        Reply(FOUND),
    ]
    said = str(request.body["contents"])
    return steps[-1] if "Not read" in said else steps[min(said.count("'role': 'model'"), 3)]
