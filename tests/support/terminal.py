"""A run on a real pseudo-terminal, and the screen that a person would see."""

import fcntl
import os
import pty
import re
import termios
import threading
from contextlib import suppress
from typing import Any, Self

import pyte

from support.settle import Argument, Result, Settle, Variables
from support.waiting import wait_for

CTRL_C, CTRL_D = "\x03", "\x04"
ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class _Screen(pyte.Screen):
    """Keeps the lines that scroll off the top."""

    def __init__(self, columns: int, rows: int) -> None:
        super().__init__(columns, rows)
        self.scrollback: list[str] = []

    def index(self) -> None:
        if self.cursor.y == self.lines - 1:
            self.scrollback.append("".join(self.buffer[0][x].data for x in range(self.columns)))
        super().index()


def _make_stderr_the_controlling_terminal() -> None:
    fcntl.ioctl(2, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(
        self,
        settle: Settle,
        *arguments: Argument,
        columns: int = 80,
        rows: int = 24,
        env: Variables | None = None,
        **streams: Any,
    ) -> None:
        """`streams` may take `stdin` or `stdout` off the terminal."""
        self._screen = _Screen(columns, rows)
        self._bytes = bytearray()
        self._lock = threading.Lock()
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (rows, columns))
        self.run = settle.start(
            *arguments,
            env={"TERM": "xterm-256color", **(env or {})},
            preexec_fn=_make_stderr_the_controlling_terminal,
            **{"stdin": slave, "stdout": slave, "stderr": slave, **streams},
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        stream = pyte.ByteStream(self._screen)
        # Linux reports the end of a terminal's output as an error.
        with suppress(OSError):
            while data := os.read(self._master, 65536):
                with self._lock:
                    self._bytes += data
                    stream.feed(data)

    @property
    def raw(self) -> str:
        """All that was written so far, escape sequences included."""
        with self._lock:
            return self._bytes.decode(errors="replace")

    @property
    def text(self) -> str:
        """The scrollback and the screen."""
        with self._lock:
            return "\n".join(line.rstrip() for line in self._screen.scrollback + self._screen.display).rstrip()

    @property
    def overflowing(self) -> list[str]:
        """The lines, of all that were ever written, that the terminal had to break."""
        width = self._screen.columns
        lines = (line.rstrip() for line in ESCAPE_SEQUENCE.sub("", self.raw).splitlines())
        # indicatif ends a line by padding it to the edge.
        return [line for line in lines if any("  " not in line[n - 2 : n + 2] for n in range(width, len(line), width))]

    def wait_for(self, *texts: str) -> str:
        """Returns the first screen that shows all of `texts` at once."""

        def showing() -> str | None:
            had_ended, text = not self._reader.is_alive(), self.text
            if all(wanted in text for wanted in texts):
                return text
            assert not had_ended, f"it ended without showing {texts}\n{text}"
            return None

        try:
            return wait_for(showing, f"{texts} on the screen") or ""
        except TimeoutError as error:
            error.add_note(self.text)
            raise

    @property
    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self._master)[3] & termios.ECHO)

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def wait(self) -> Result:
        """The result's `stderr` is the last screen, with its scrollback."""
        code = self.run.wait().code
        self._reader.join()
        return Result(self.run.command, code, self.run.stdout, self.text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.run.close()
        self._reader.join()
        os.close(self._master)
