"""The profile of dbt's suites: each class gets a lake of its own."""

import pytest


@pytest.fixture(scope="class")
def dbt_profile_target(tmp_path_factory):
    return {"type": "lakelet", "path": str(tmp_path_factory.mktemp("lake") / "lake"), "threads": 4}


@pytest.fixture(scope="class")
def profile_user():
    return None


class RealTables:
    """For the suites that change a `table` model's rows with their own SQL."""

    @pytest.fixture(scope="class")
    def project_config_update(self):
        return {"models": {"+lakelet_view": False}}
