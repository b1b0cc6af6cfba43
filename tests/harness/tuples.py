"""Rows in the form that is shortest to compare."""


def tuples(rows):
    """The rows of a Table or a Result, sorted with NULLs last."""
    records = (rows.scan() if hasattr(rows, "scan") else rows).records()
    return sorted((tuple(row.values()) for row in records), key=lambda row: [(value is None, value) for value in row])
