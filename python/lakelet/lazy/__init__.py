"""Lets Polars, PyArrow and DuckDB read only the columns and rows of a table that their query needs."""
