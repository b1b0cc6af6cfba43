import pytest

from scratch_iceberg import open_catalog


@pytest.fixture
def catalog(tmp_path):
    with open_catalog(tmp_path) as opened:
        opened.create_namespace("shop")
        yield opened
