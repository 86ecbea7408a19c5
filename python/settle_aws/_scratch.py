"""Files that last as long as one run."""

import os
from contextlib import ExitStack


def scratch_file(name: str, content: bytes, cleanup: ExitStack) -> str:
    """The path of a file that only this user can read, and that is gone once `cleanup` closes."""
    import tempfile  # It is slow to import, and most calls do without it.

    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="settle-", ignore_cleanup_errors=True))
    path = os.path.join(folder, name)
    with open(path, "wb") as file:
        file.write(content)
    return path
