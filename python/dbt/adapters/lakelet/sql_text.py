"""Writes names and values into SQL so that they stay text, and reads the names that dbt has written."""

import re

_NAME_PART = re.compile(r'"((?:[^"]|"")*)"|([^\s."]+)')


def quoted(*parts: str) -> str:
    """Gives a name, which has several parts if it is qualified."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def name_parts(name: str) -> list[str]:
    """Splits a qualified name, of which any part may be quoted."""
    return [bare or in_quotes.replace('""', '"') for in_quotes, bare in _NAME_PART.findall(name)]
