"""Run a server that cannot outlive this process, even if this process is killed."""

import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, Self

# The shell forks a watcher and then becomes the server, so the pid that we hold is the server's.
# The watcher reads a pipe that only we can write to. However we end, the kernel closes that pipe,
# and the watcher signals its own process group: the server and itself.
_SCRIPT = """
stop=$1; shift
exec 3<&0 </dev/null
(read -r _ <&3; kill -s "$stop" 0) >/dev/null 2>&1 &
exec "$@" 3<&-
"""


class TetheredProcess:
    """A server in a session of its own, where a Ctrl-C meant for us does not reach it."""

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        log: IO[bytes],
        stop_signal: signal.Signals,
        **popen_options: Any,
    ) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "tether", stop_signal.name.removeprefix("SIG"), *command],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **popen_options,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def returncode(self) -> int | None:
        return self._process.poll()

    def send_signal(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def wait(self) -> None:
        self._process.wait()

    def stop(self) -> None:
        """Wake the watcher, as our own death would, and wait for the server to end."""
        self._process.communicate(b"\n")  # Closing is not enough while a fork of ours has the pipe.
