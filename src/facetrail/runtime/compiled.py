"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba

from facetrail.runtime.code_cache import code_cache

# Every fast-math flag but those that assume no NaN or infinity: both mark missing values here.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Compile with Numba: cached on disk, and free of the GIL so that threads overlap."""
    return _compile(function, nogil=True)


def compiled_briefly[Function: Callable[..., object]](function: Function) -> Function:
    """The same, for work of a few microseconds. It keeps the GIL, which would take longer than that to get back."""
    return _compile(function, nogil=False)


def _compile[Function: Callable[..., object]](function: Function, nogil: bool) -> Function:
    # Once it is cached, a call that is not inlined reaches another copy of its callee, which rounds differently.
    jit = numba.njit(nogil=nogil, fastmath=_FAST_MATH, forceinline=True, error_model="numpy")
    dispatcher: Any = jit(function)
    dispatcher._cache = code_cache(function)  # what `cache=True` would set
    return cast(Function, dispatcher)
