"""One worker process, and what passes through its two pipes.

It is not a `multiprocessing` process: one of those runs the user's script again, and cannot start under Dask.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from facetrail.runtime.cores import limited_cores
from facetrail.runtime.own_process import take_over_process

Tell = Callable[[Any], None]
"""Passes a message from the work to whoever asked for it."""
Work = Callable[[Any, Tell], None]

_GRACE_SECONDS = 5
# Ctrl-C reaches the parent too, which then ends this process.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[2:];"
    f"from {__name__} import serve; serve(sys.argv[1])"
)


class WorkerDiedError(Exception):
    """Its text says how."""


class WorkerProcess:
    def __init__(self, preload: str) -> None:
        """It imports the module `preload` while it waits for its first work."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, preload, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._process.stdin and self._process.stdout
        self._orders, self._replies = self._process.stdin, self._process.stdout
        self._work: Work | None = None

    def run(self, work: Work, item: object, cores: int, tell: Tell) -> None:
        """Do `work(item, tell)` there, and raise what it raises. Work that is the same as before is not sent again."""
        order = pickle.dumps((None if work is self._work else work, item, cores), pickle.HIGHEST_PROTOCOL)
        try:
            _send(self._orders, order)
            self._work = work
            while (reply := pickle.load(self._replies))[0] == "told":
                tell(reply[1])
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerDiedError(self.wait()) from error
        if reply[1] is not None:
            raise reply[1]

    def dismiss(self) -> None:
        """The worker stops when its pipe closes. On Windows a signal would leave it no time to tidy up."""
        with suppress(OSError):
            self._orders.close()

    def wait(self) -> str:
        """End the process, and say how it ended."""
        self.dismiss()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS)
        self._process.kill()
        code = self._process.wait()
        self._replies.close()
        return f"exit code {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"


def serve(preload: str) -> None:
    """All that a worker does."""
    take_over_process()
    replies, orders, busy = os.fdopen(os.dup(1), "wb"), SimpleQueue[bytes](), threading.Event()
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    sending = threading.Lock()

    def reply(kind: str, content: object) -> None:
        with sending:
            replies.write(pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL))
            replies.flush()

    def tell(message: object) -> None:
        with suppress(OSError):  # the parent has gone, and `_listen` is about to stop the work
            reply("told", message)

    with suppress(OSError, KeyboardInterrupt):
        threading.Thread(target=_listen, args=(orders, busy), daemon=True).start()
        __import__(preload)
        work: Any = None
        while True:
            order, failure = orders.get(), None
            busy.set()
            try:
                new_work, item, cores = pickle.loads(order)
                work = new_work or work
                with limited_cores(cores):
                    work(item, tell)
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                failure = error
            busy.clear()
            reply("done", failure)
    os._exit(0)  # an orderly exit would take a tenth of a second to free what the system frees anyway


def _send(pipe: IO[bytes], order: bytes) -> None:
    pickle.dump(order, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _listen(orders: SimpleQueue[bytes], busy: threading.Event) -> None:
    """Pass the orders on until the pipe closes, as it also does when the parent dies."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            orders.put(pickle.load(sys.stdin.buffer))
    if not busy.is_set():
        os._exit(0)
    signal.raise_signal(signal.SIGTERM)
    orders.put(b"")  # in case the work has just ended
