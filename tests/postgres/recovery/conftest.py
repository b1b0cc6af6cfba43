import pytest

from scratch_postgres_shop import started_shop


@pytest.fixture
def shop(tmp_path, pg):
    return started_shop(tmp_path, pg)
