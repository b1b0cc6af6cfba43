"""Installs pinned conda-forge packages into a folder. Runs in the bootstrap environment, which has py-rattler."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(pins: Path, prefix: Path, downloads: Path) -> None:
    lines = [line for line in pins.read_text().splitlines() if line and not line.startswith("#")]
    records = await rattler.solve(
        ["conda-forge"],
        [line.replace("=", "==") for line in lines],  # conda reads a single "=" as "starts with".
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, target_prefix=prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*map(Path, sys.argv[1:])))
    # Rattler's threads may still be running, and can crash an interpreter that is shutting down.
    os._exit(0)
