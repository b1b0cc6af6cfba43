"""Installs the S3 server of the tests outside the checkout, unless it is there, and prints its path."""

from cache import cache_folder, fill_once, fingerprint
from pypi import PINS
from toolchain import conda_install

if __name__ == "__main__":
    pins = PINS / "minio.txt"
    key = fingerprint([pins])
    print(fill_once(cache_folder() / f"minio-{key}", key, lambda prefix: conda_install(pins, prefix)) / "bin/minio")
