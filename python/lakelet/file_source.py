"""CSV, JSON or Parquet files as a source."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True)
class FileSource:
    """Its table holds the rows of its files as they are now, and `_file` names each row's file.

    Args:
        path: A file, a folder or a glob.
        mode: "union" takes the rows of all files. With "upsert" the last file by path wins for each key, and with
            "latest" only the last file counts.
        on_remove: Whether the rows of a file that is removed go or stay.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    mode: Literal["union", "upsert", "latest"] = "union"
    on_remove: Literal["delete", "keep"] = "delete"
