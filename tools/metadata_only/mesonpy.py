"""Stands in for nanoarrow's build backend while pip downloads its source package.

pip asks the backend for the package's name and version, and the real one would compile everything to answer.
"""

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    folder = Path(metadata_directory, "nanoarrow.dist-info")
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name
