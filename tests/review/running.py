"""`facetrail review` as a process of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_editor(*arguments):
    """Yields the editor's address. It ends as in a crash: killed, with no chance to tidy up."""
    command = [sys.executable, "-m", "facetrail", "review", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.kill()
