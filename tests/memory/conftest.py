from contextlib import closing

import pytest

from memory_bandit.storage.connect import open_database
from tests.support.postgres import location  # noqa: F401


@pytest.fixture
def db(tmp_path):
    with closing(open_database(tmp_path / "mbw.db")) as database:
        yield database


@pytest.fixture
def either_db(location):  # noqa: F811
    """SQLite, then PostgreSQL."""
    with closing(open_database(location)) as database:
        yield database
