import pytest


@pytest.fixture
def table(lake):
    rows = [
        {"id": 1, "region": "north", "n": 10},
        {"id": 2, "region": "south", "n": 20},
        {"id": 3, "region": None, "n": 30},
    ]
    return lake.create_table("t", rows, pk="id")
