from contextlib import closing

import pytest

from memory_bandit.storage.connect import open_database
from tests.support.postgres import location, postgres_url  # noqa: F401


@pytest.fixture
def db(location):  # noqa: F811
    with closing(open_database(location)) as database:
        yield database
