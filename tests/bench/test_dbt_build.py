"""The dbt benchmark, at a size where only its answers mean anything."""

import dbt_build
import dbt_models
import dbt_sources
import pytest
from lines import WrongAnswer


def test_the_project_has_the_size_that_the_target_is_set_for():
    assert (len(dbt_models.VIEWS), len(dbt_models.TABLES)) == (20, 10)


def test_a_round_changes_a_thousandth_of_the_rows(lake):
    lake.sql(dbt_sources.creation(400_000, is_empty=False))
    for number in range(2):
        before = [lake.table(f"raw.{name}") for name in ("products", "customers", "orders", "payments", "order_items")]
        lake.sql(dbt_sources.change(400_000, number))
        kinds = [row["_change_kind"] for old in before for row in old.latest().changes_since(old).records()]
        assert len(kinds) - kinds.count("update_before") == 400


@pytest.mark.long
def test_both_adapters_give_the_same_models():
    (line,) = dbt_build.measure_lines(20_000, 1)
    assert "were incremental" in line.notes[0]


@pytest.mark.long
def test_a_model_that_differs_is_caught(monkeypatch):
    monkeypatch.setitem(dbt_models.TABLES, "top_customers", "select '{{ target.type }}' as adapter")
    with pytest.raises(WrongAnswer, match="top_customers has"):
        dbt_build.measure_lines(dbt_sources.SMALLEST_ROWS, 1)
