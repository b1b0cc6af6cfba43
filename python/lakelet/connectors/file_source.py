"""CSV, JSON, Excel or Parquet files as a source."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Literal

from lakelet import _core
from lakelet.errors import InvalidInputError


@dataclass(frozen=True)
class FileSource:
    """A source whose table holds the rows of its files as they are now. `_file` names each row's file.

    Args:
        path: A file, a folder or a glob.
        mode: "union" takes the rows of all files. With "upsert" the last file by path wins for each key, and with
            "latest" only the last file counts.
        on_remove: Whether the rows of a file that is removed go or stay.
        allow_empty: Whether a pull that finds no file, or a newest dump without even a header, may delete all the rows.

    The other arguments are the settings of `lakelet.toml`. What is left as None is detected.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    mode: Literal["union", "upsert", "latest"] = "union"
    on_remove: Literal["delete", "keep"] = "delete"
    allow_empty: bool = False
    format: Literal["csv", "json", "xlsx", "parquet"] | None = None
    types: Mapping[str, str] | None = field(default=None, hash=False)
    hive_partitioning: bool = True
    read_open_files: bool = False
    null_values: Sequence[str] | None = field(default=None, hash=False)
    date_format: str | None = None
    timestamp_format: str | None = None
    century: int | None = None
    encoding: str | None = None
    records: str | None = None
    header: bool | None = None
    skip_lines: int = 0
    skip_after_header: int = 0
    skip_footer: int | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    quote: str = '"'
    sheet: str | None = None


def reading_options(source: FileSource) -> _core.ReadingOptions:
    options = _core.ReadingOptions()
    for setting in fields(source):
        value = getattr(source, setting.name)
        if value is None or not hasattr(options, setting.name):
            continue
        try:
            setattr(
                options, setting.name, [value] if setting.name == "null_values" and isinstance(value, str) else value
            )
        except TypeError:
            raise InvalidInputError(f"{setting.name} cannot be {value!r}", "see help(lakelet.FileSource)") from None
    return options
