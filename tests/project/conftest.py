import pytest

from scratch_project import ScratchProject


@pytest.fixture
def project(tmp_path):
    return ScratchProject(tmp_path / "project")
