"""Numba's cache of machine code, made fit for clusters. Whatever goes wrong with it costs only a compilation."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.runtime.nrt import rtsys

from facetrail.errors import OutputError
from facetrail.runtime.folders import make_private, spare_folder

# Numba watches only a function's own file, but a new release may change the constants and functions that it imports.
_INSTALLED = Path(__file__).stat().st_mtime_ns


def code_cache(function: Callable[..., object]) -> object:
    """Beside the source or in the home folder, as Numba chooses; if neither can be written, in a spare folder."""
    with suppress(RuntimeError):
        return _SharedCache(function)
    with suppress(RuntimeError, OSError, OutputError):
        config.CACHE_DIR = str(make_private(spare_folder("-code")))  # type: ignore[attr-defined]
        return _SharedCache(function)
    return NullCache()


def remembered(function: Callable[..., bytes], name: str, version: object, *arguments: object) -> bytes:
    """What a slow function gives, kept beside the machine code for as long as the `version` of its inputs holds."""
    files, key = getattr(code_cache(function), "_cache_file", None), (name, "", version)
    with suppress(OSError):
        if files and (content := files.load(key)):
            return bytes(content)
    content = function(*arguments)
    with suppress(OSError):
        if files:
            Path(files.folder).mkdir(parents=True, exist_ok=True)
            files.save(key, content)
    return content


class _SharedCache(FunctionCache):
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        stamp = self._impl.locator.get_source_stamp(), _INSTALLED
        self._cache_file = _Versions(self.cache_path, self._impl.filename_base, stamp)  # type: ignore[assignment]

    def load_overload(self, sig: object, target_context: object) -> Any:
        with suppress(OSError):  # on a network drive, when another job has just replaced the file
            # Numba's own method first loads its compiler, and SciPy with it. Finished code needs only the runtime.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):  # a full quota
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


class _Versions:
    """A function's code for each signature and kind of processor, each in files of its own.

    Numba would number them in one index, and two jobs that start together then take the same number for different code.
    """

    def __init__(self, folder: str, name: str, stamp: object) -> None:
        self.folder, self._name, self._stamp = folder, name, stamp

    def load(self, key: object) -> object:
        return self._files(key).load(key)

    def save(self, key: object, code: object) -> None:
        self._files(key).save(key, code)

    def _files(self, key: Any) -> Any:
        digest = hashlib.sha256(repr(key[:2]).encode()).hexdigest()[:12]  # the signature and the processor
        return IndexDataCacheFile(self.folder, f"{self._name}.{digest}", self._stamp)  # type: ignore[no-untyped-call]
