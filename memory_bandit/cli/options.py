"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Thread = Annotated[str, Argument(help="A thread's name or UUID.", show_default=False)]
Db = Annotated[
    str | None,
    Option(
        metavar="PATH_OR_URL",
        help="SQLite file or postgresql:// URL. Default: $MBW_DB, else .mbw/mbw.db.",
    ),
]
Json = Annotated[bool, Option("--json", help="JSON alone on standard output.")]
Embeddings = Annotated[
    str | None,
    Option(
        metavar="SPEC",
        help="An init_embeddings spec, local or none. Default: Gemini's with a key, else none.",
    ),
]
AgentName = Annotated[
    str, Argument(metavar="AGENT", help="maze, assistant, an agent file or file.py:name.")
]
ThreadName = Annotated[str | None, Option(metavar="NAME", help="A readable name for the thread.")]
Model = Annotated[
    str | None,
    Option(
        metavar="SPEC",
        help="An init_chat_model spec, or baseline, the maze's rule-based player. "
        "Default: Gemini with a key.",
    ),
]
Protocol = Annotated[
    str | None,
    Option(metavar="native|text|json", help="How the model calls tools. Default: native."),
]
Lang = Annotated[str | None, Option(metavar="en|ja", help="The language of the prompts.")]
Seed = Annotated[int | None, Option(metavar="N", help="The source of all randomness.")]
Bank = Annotated[str | None, Option(metavar="NAME", help="A memory that threads share.")]
Input = Annotated[str | None, Option("--input", metavar="TEXT", help="The user's message.")]
SummaryThreshold = Annotated[
    int | None, Option(metavar="N", help="Summarize once history passes this many tokens.")
]
Learn = Annotated[
    bool | None,
    Option(
        "--learn/--no-learn", help="Let every optional entry learn, or none.", show_default=False
    ),
]
CallPrice = Annotated[
    float | None,
    Option(metavar="X", help="Learning: the reward a model call costs. Default: 0.05."),
]
MaxTurns = Annotated[int | None, Option(metavar="N", help="For this invocation. Default: 200.")]
MaxCalls = Annotated[
    int | None, Option(metavar="N", help="Model calls for this invocation. Default: 2,000.")
]
MaxTokens = Annotated[
    int | None, Option(metavar="N", help="For this invocation. Default: 10 million.")
]
Map = Annotated[str | None, Option("--map", metavar="FILE", help="Maze: a map file.")]
Size = Annotated[str | None, Option(metavar="WxH", help="Maze: generate a map of this size.")]
Shuffle = Annotated[bool, Option("--shuffle", help="Maze: flip and turn the map by the seed.")]
NoQuiz = Annotated[bool, Option("--no-quiz", help="Maze: no quiz and no closing exchange.")]
Associative = Annotated[
    bool, Option("--associative", help="Maze: perceive, retrieve and reflect as it plays.")
]
Docs = Annotated[str | None, Option(metavar="DIR", help="Assistant: documents to search.")]
Web = Annotated[bool, Option("--web", help="Assistant: search the web too (extra: web).")]
TaskOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="Any option of the task. May be repeated."),
]
ChatAgent = Annotated[
    str | None, Argument(metavar="[AGENT]", help="Default: the thread's own, or assistant.")
]
