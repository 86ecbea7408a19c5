"""`python -m settle_aws` is the `settle` command, for installs whose scripts folder is not on PATH."""

import os
import signal
import subprocess
import sys

from ._binary import find_binary
from ._errors import SettleError


def main() -> int:
    command = [find_binary(os.environ), *sys.argv[1:]]
    if sys.platform == "win32":
        # The console sends Ctrl-C to settle too, which then writes its report.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call(command)
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (SettleError, OSError) as error:
        sys.exit(f"error: {error}")
