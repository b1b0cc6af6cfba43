import pytest

from scratch_dbt import ScratchDbt, start_dbt


@pytest.fixture(scope="session")
def dbt_process():
    with start_dbt() as process:
        yield process


@pytest.fixture
def dbt(tmp_path, dbt_process):
    return ScratchDbt(tmp_path / "project", dbt_process)
