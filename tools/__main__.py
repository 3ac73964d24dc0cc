"""`python -m ascemu.tools` is the `ascemu` command."""

import sys

from ascemu.tools.cli import main

if __name__ == "__main__":
    sys.exit(main())
