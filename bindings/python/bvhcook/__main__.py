"""The `bvhcook` command."""

import sys

from ._native import run_command


def main() -> int:
    """Runs the command in this process, and returns its exit status."""
    return run_command(["bvhcook", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
