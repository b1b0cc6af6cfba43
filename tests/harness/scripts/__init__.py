"""Runs scripts against a lake and DuckDB side by side. `script.py` describes their format."""
