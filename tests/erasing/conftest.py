from tests.support.postgres import location  # noqa: F401
