"""Prints the path of the browser for the tests of the report page, and installs Debian's if there is none."""

import os
import shutil
import subprocess
import sys


def find_browser() -> str | None:
    names = (os.environ.get("LAKELET_CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def install_browser() -> None:
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if not all(map(shutil.which, ["apt-get", *as_root[:1]])):
        return
    for arguments in (["update"], ["install", "--yes", "--no-install-recommends", "chromium", "fonts-dejavu-core"]):
        command = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", *arguments]
        subprocess.run(command, stdout=sys.stderr, check=False)


if __name__ == "__main__":
    if not find_browser():
        install_browser()
    if not find_browser():
        sys.exit("error: the tests of the report page need Chromium\nhint:  install it, or name it in LAKELET_CHROMIUM")
    print(find_browser())
