import pytest

from scratch_iceberg import open_catalog
from scratch_project import ScratchProject


@pytest.fixture
def project(tmp_path):
    return ScratchProject(tmp_path / "project")


@pytest.fixture
def catalog(tmp_path):
    with open_catalog(tmp_path) as opened:
        opened.create_namespace("shop")
        yield opened
