"""Runs scripts against a lake and DuckDB side by side, and makes up random ones. `script.py` describes the format."""
