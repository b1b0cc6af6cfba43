import pytest

from harness.spark_cluster import spark_cluster


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with spark_cluster(tmp_path_factory.mktemp("spark") / "home") as session:
        yield session
