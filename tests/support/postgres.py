"""Fixtures for tests on PostgreSQL. Import the ones that a test module uses.

`postgres_url` is a new database on the server that MBW_TEST_POSTGRES names, so tests may run in
parallel. `location` is a SQLite path and then such a URL.
"""

import os
from contextlib import contextmanager
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

# For a test whose point does not depend on the database.
slow_on_postgres = pytest.mark.parametrize(
    "location", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
)


def server_url():
    url = os.environ.get("MBW_TEST_POSTGRES")
    if not url:
        pytest.skip("no PostgreSQL: set MBW_TEST_POSTGRES, or `source .ci/postgres.sh`")
    return url


def administer(sql):
    import psycopg

    with psycopg.connect(server_url(), autocommit=True) as connection:
        connection.execute(sql)


def cut_connections(url):
    """End every session on the database, as a restart of the server does."""
    administer(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        f"WHERE datname = '{urlsplit(url).path[1:]}'"
    )


@contextmanager
def _new_database(tmp_path, monkeypatch):
    name = f"mbw_test_{uuid4().hex}"
    url = urlsplit(server_url())._replace(path=f"/{name}").geturl()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    administer(f"CREATE DATABASE {name}")
    yield url
    administer(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url(tmp_path, monkeypatch):
    with _new_database(tmp_path, monkeypatch) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path, monkeypatch):
    if request.param == "sqlite":
        yield str(tmp_path / "store" / "mbw.db")
    else:
        with _new_database(tmp_path, monkeypatch) as url:
            yield url
