"""Runs a project's models from scratch in the `duckdb` package, which is what a refresh saves."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb


class Recompute:
    """DuckDB stays open, uses every core, knows the columns' types beforehand, and keeps its results in memory."""

    def __init__(self, project: Path, sources: Iterable[str], models: Iterable[str], scratch: Path) -> None:
        """Takes `models` in an order in which each comes after those that it reads."""
        self._scratch = scratch
        self._duckdb = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        )
        self._duckdb.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
        self._duckdb.execute("CREATE SCHEMA csv; CREATE SCHEMA parquet")
        self._models = {name: (project / "models" / f"{name}.sql").read_text() for name in models}
        self._csv_options = {name: self._options_for(project / "data" / name) for name in sources}

    def seconds_from_csv(self) -> float:
        """Reads each CSV file once, and runs the models."""
        self._duckdb.execute("USE csv")
        start = time.perf_counter()
        for name, options in self._csv_options.items():
            self._duckdb.execute(
                f"""CREATE OR REPLACE TABLE {name} AS
                FROM read_csv($files, columns = $columns, auto_detect = false, header = true, nullstr = 'NA')""",
                options,
            )
        self._run_models()
        return time.perf_counter() - start

    def seconds_from_parquet(self, changed_sources: Iterable[str]) -> float:
        """Runs the models over one Parquet file a source. Making those, from the CSV read last, is not counted."""
        self._duckdb.execute("USE parquet")
        for name in changed_sources:
            file = str(self._scratch / f"{name}.parquet")
            self._duckdb.table(f"csv.{name}").write_parquet(file)
            self._duckdb.read_parquet(file).create_view(name)
        start = time.perf_counter()
        self._run_models()
        return time.perf_counter() - start

    def rows(self, model: str) -> list[tuple[Any, ...]]:
        """Gives a model's rows as they follow from the CSV files."""
        return self._duckdb.table(f"csv.{model}").fetchall()

    def _options_for(self, source: Path) -> dict[str, object]:
        files = str(source / "*.csv" if source.is_dir() else source.with_suffix(".csv"))
        described = self._duckdb.execute("DESCRIBE FROM read_csv(?, nullstr = 'NA', sample_size = -1)", [files])
        return {"files": files, "columns": {name: sql_type for name, sql_type, *_ in described.fetchall()}}

    def _run_models(self) -> None:
        for name, query in self._models.items():
            self._duckdb.execute(f"CREATE OR REPLACE TABLE {name} AS {query}")
