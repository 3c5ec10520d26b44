"""A program on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios

from support import TIMEOUT_S


class Terminal:
    """All three standard streams are the terminal, unless a keyword for Popen says otherwise."""

    def __init__(self, command, columns=80, env=None, **options):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
        self.process = subprocess.Popen(
            command,
            env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})},
            start_new_session=True,
            **{"stdin": slave, "stdout": slave, "stderr": slave, **options},
        )
        os.close(slave)
        self.text = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def _read(self):
        data = b""
        if select.select([self.master], [], [], TIMEOUT_S)[0]:
            with contextlib.suppress(OSError):  # the program has closed its side
                data = os.read(self.master, 65536)
        self.text += data.decode(errors="replace").replace("\r", "")
        return bool(data)

    def expect(self, pattern):
        """Waits for a match, and forgets the text up to its end."""
        while not (match := re.search(pattern, self.text)):
            if not self._read():
                raise AssertionError(f"no {pattern!r} in {self.text!r}")
        self.text = self.text[match.end() :]
        return match

    def finish(self):
        """The rest of the text, once the program has ended."""
        while self._read():
            pass
        self.process.wait(TIMEOUT_S)
        return self.text
