"""The one way in which inner loops are compiled."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Every fast-math flag but those that assume no NaN or infinity: both mark missing values here.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_BLAS = "scipy.linalg.cython_blas"


def compiled(function: Function) -> Function:
    """Compile with Numba: cached on disk, and free of the GIL so that threads overlap."""
    return _compile(function, nogil=True)


def compiled_briefly(function: Function) -> Function:
    """The same, for work of a few microseconds. It keeps the GIL, which would take longer than that to get back."""
    return _compile(function, nogil=False)


def skip_numbas_blas() -> None:
    """Before its first call, Numba loads SciPy to see whether there is a BLAS. That takes a tenth of a second.

    Only its `correlate` and `convolve` depend on the answer. A program that uses SciPy itself is left alone.
    """
    if "scipy.linalg" not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[_BLAS]


def _compile(function: Function, nogil: bool) -> Function:
    # Once it is cached, a call that is not inlined reaches another copy of its callee, which rounds differently.
    jit = numba.njit(cache=True, nogil=nogil, fastmath=_FAST_MATH, forceinline=True, error_model="numpy")
    return cast(Function, jit(function))
