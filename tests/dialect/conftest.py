import pytest
import sqlalchemy as sa


@pytest.fixture
def engine(lake):
    made = sa.create_engine(f"lakelet:///{lake.uri}")
    yield made
    made.dispose()
