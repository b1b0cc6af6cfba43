"""Installs the PostgreSQL server of the tests outside the checkout if need be, and prints its programs' folder."""

import os
from pathlib import Path

from cache import cache_folder, fill_once, fingerprint
from pypi import PINS
from toolchain import conda_install

if __name__ == "__main__":
    pins = PINS / "postgres.txt"
    key = fingerprint([pins])
    # The server refuses to run as root, and no other user can read root's cache.
    folder = Path("/var/cache/lakelet") if os.geteuid() == 0 else cache_folder()
    print(fill_once(folder / f"postgres-{key}", key, lambda prefix: conda_install(pins, prefix)) / "bin")
