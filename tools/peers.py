"""Installs the benchmarks' peers outside the checkout, unless they are there, and prints their interpreter."""

import sys

from cache import cache_folder, fill_once, fingerprint
from pypi import PINS, create_environment

if __name__ == "__main__":
    pins = PINS / "peers.txt"
    key = f"{sys.version} {fingerprint([pins])}"
    print(fill_once(cache_folder() / "peers", key, lambda folder: create_environment(folder, pins)) / "bin/python")
