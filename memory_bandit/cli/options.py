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
