"""Virtual environments, and pinned packages from the index that pip is set up to use."""

import os
import subprocess
import sys
from pathlib import Path

PINS = Path(__file__).resolve().parent / "pins"

# When pip builds Lakelet's wheel, these hide every installed package from the processes that it starts.
_BUILD_ISOLATION = ("PYTHONPATH", "PYTHONNOUSERSITE", "PIP_BUILD_TRACKER")


def run_python(python: Path, *arguments: str | Path, **settings: str) -> None:
    """Runs an interpreter with only its own packages in sight, and with `settings` as environment variables."""
    variables = {name: value for name, value in os.environ.items() if name not in _BUILD_ISOLATION}
    subprocess.run([python, *arguments], env=variables | settings, stdout=sys.stderr, check=True)


def pip(environment: Path, command: str, pins: Path, *options: str | Path, **settings: str) -> None:
    """Installs or downloads exactly the packages listed in `pins`."""
    always = ["--quiet", "--disable-pip-version-check", "--no-deps"]
    run_python(environment / "bin/python", "-m", "pip", command, *always, "-r", pins, *options, **settings)


def create_environment(folder: Path, pins: Path) -> None:
    """Makes `folder` a virtual environment that holds the packages listed in `pins`."""
    run_python(Path(sys.executable), "-m", "venv", folder)
    pip(folder, "install", pins, "--only-binary=:all:", "--no-compile")
