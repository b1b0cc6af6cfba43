"""The `lakelet` command."""

import os
import sys

from lakelet import _core


def main() -> int:
    """Runs the command line, and gives its exit status."""
    try:
        return _core.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]])
    except KeyboardInterrupt:
        return 130  # The command has already stopped for it, and said so.


if __name__ == "__main__":
    sys.exit(main())
