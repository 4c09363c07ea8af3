"""What Windows does to a file that Excel has open: it can be read, but not written to, replaced or removed."""

import errno
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def open_in_excel(path):
    def guarded(method, touches):
        def call(*arguments, **options):
            if touches(*arguments, **options):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return method(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name, touches in {
            "open": lambda own, mode="r", *_, **__: own == path and bool(set(mode) & set("wa+")),
            "replace": lambda own, target: path in (own, target),
            "rename": lambda own, target: path in (own, target),
            "unlink": lambda own, **_: own == path,
        }.items():
            patch.setattr(Path, name, guarded(getattr(Path, name), touches))
        yield
