"""The build backend that pip calls: scikit-build-core, run with Lakelet's own toolchain."""

import os
import shutil
from pathlib import Path

from scikit_build_core import build as scikit_build

from cache import locked
from toolchain import build_variables, provide_toolchain

Settings = dict[str, str | list[str]] | None

build_sdist = scikit_build.build_sdist


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    _use_toolchain()
    return str(scikit_build.prepare_metadata_for_build_wheel(metadata_directory, config_settings))


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    _use_toolchain()
    # The folder would remember one interpreter and pip's temporary paths. Without it, ccache still makes builds fast.
    folder = Path("build/wheel")
    with locked(folder):
        shutil.rmtree(folder, ignore_errors=True)
        try:
            return str(scikit_build.build_wheel(wheel_directory, config_settings, metadata_directory))
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _use_toolchain() -> None:
    toolchain = provide_toolchain()
    os.environ.update(build_variables(toolchain), CMAKE_EXECUTABLE=str(toolchain / "bin/cmake"))
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
