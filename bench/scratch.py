"""Folders that last as long as one measurement."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tpch import bench_folder


@contextmanager
def scratch_folder(benchmark: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"{benchmark}-", dir=bench_folder()) as folder:
        yield Path(folder)


@contextmanager
def copy_of_lake(lake: Path) -> Iterator[Path]:
    """A lake never rewrites an object, so hard links make a copy."""
    with scratch_folder("copy") as folder:
        yield shutil.copytree(lake, folder / "lake", copy_function=os.link)
