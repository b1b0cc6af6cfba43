"""The `lakelet` command."""

import os
import sys

from lakelet import _core


def main() -> int:
    """Runs the command line, and gives its exit status."""
    return _core.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
