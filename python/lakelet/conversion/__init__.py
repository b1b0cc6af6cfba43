"""Conversions between Arrow and Python's values, pandas and Polars."""
