import pytest

import lakelet as ll
from harness.edge_values import create_edges, create_large
from harness.store_costs import cost_of


@pytest.fixture(scope="package")
def edges(tmp_path_factory):
    with ll.open(tmp_path_factory.mktemp("edges")) as lake:
        yield create_edges(lake)


@pytest.fixture(scope="package")
def large_lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with ll.open(folder) as lake:
        create_large(lake)
    return folder


@pytest.fixture(scope="package")
def share_read(large_lake):
    """Gives the result of `work(table)`, and the bytes that it read from a cold lake as a share of the table's."""

    def cold(work):
        with ll.open(large_lake) as lake:
            table = lake.table("large")
            return cost_of(lake, lambda: work(table))

    whole = cold(ll.Table.to_arrow)[0].bytes_read

    def share(work):
        cost, result = cold(work)
        return result, cost.bytes_read / whole

    return share
