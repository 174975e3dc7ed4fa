"""Two factorisations of a symmetric matrix, in its own storage and a panel at a time.

One call to LAPACK's driver would be deaf to Ctrl-C for minutes, and SciPy's Python wrappers copy any part of a
matrix. So the drivers' outer loops are here, on the routines that SciPy exports for compiled code.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cython_blas

from structkern.arrays import Floats
from structkern.engine.progress import track
from structkern.engine.threads import check_cancelled, spans


@cache
def _routine(name: str, arity: int) -> Any:
    module = "cython_blas" if name in cython_blas.__pyx_capi__ else "cython_lapack"
    address = get_cython_function_address(f"scipy.linalg.{module}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arity)(address)


def _call(name: str, *arguments: Any) -> None:
    """A matrix must be a view of a Fortran-ordered array; it stands for its address and its leading dimension."""
    check_cancelled()
    pointers: list[Any] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            pointers.append(argument.ctypes.data)
            if argument.ndim == 2:
                pointers.append(ctypes.byref(ctypes.c_int(max(argument.strides[1] // 8, len(argument), 1))))
        elif isinstance(argument, str):
            pointers.append(argument.encode())
        else:
            pointers.append(ctypes.byref((ctypes.c_double if isinstance(argument, float) else ctypes.c_int)(argument)))
    _routine(name, len(pointers))(*pointers)


def cholesky(matrix: Floats) -> Floats | None:
    """L in the lower triangle of the result, with L Lᵀ the C-ordered ``matrix``; None if not positive definite."""
    a, failure = matrix.T, np.zeros(1, np.intc)
    panels = spans(len(a), 256)
    with track("Factorising", len(panels)) as advance:
        for panel in panels:
            i, j = panel.start, panel.stop
            _call("dgemm", "N", "T", len(a) - i, j - i, i, -1.0, a[i:, :i], a[panel, :i], 1.0, a[i:, panel])
            _call("dpotrf", "L", j - i, a[panel, panel], failure)
            if failure[0]:
                return None
            _call("dtrsm", "R", "L", "T", "N", len(a) - j, j - i, 1.0, a[panel, panel], a[j:, panel])
            advance()
    return a


def substitute(factor: Floats, columns: Floats, transposed: bool = False) -> Floats:
    """L⁻¹ columns, or L⁻ᵀ columns, for the result of ``cholesky``."""
    out = np.array(columns, dtype=np.float64, order="F")
    _call("dtrsm", "L", "L", "T" if transposed else "N", "N", *out.shape, 1.0, factor, out)
    return out


def tridiagonalise(matrix: Floats) -> tuple[Floats, Floats]:
    """The diagonal and subdiagonal of T in ``matrix`` = Q T Qᵀ. The C-ordered ``matrix`` becomes Qᵀ."""
    a, n = matrix.T, len(matrix)
    subdiagonal, scalars = np.zeros(n), np.zeros(n)
    panels = spans(n, 32 if n < 8000 else 16)
    with track("Factorising", len(panels)) as advance:
        for panel in panels:
            i, j = panel.start, panel.stop
            update = np.zeros((n - i, j - i), order="F")
            _call("dlatrd", "L", n - i, j - i, a[i:, i:], subdiagonal[i:], scalars[i:], update)
            _call("dsyr2k", "L", "N", n - j, j - i, -1.0, a[j:, panel], update[j - i :], 1.0, a[j:, j:])
            advance()
    diagonal = a.diagonal().copy()
    _multiply_reflections(a, scalars)
    return diagonal, subdiagonal[:-1]


def _multiply_reflections(a: Floats, scalars: Floats) -> None:
    """Column i holds a reflection of the rows below i. Their product grows from the last corner, over them."""
    n = len(a)
    panels = spans(n - 1, 96)
    with track("Factorising", len(panels)) as advance:
        for panel in reversed(panels):
            corner, width = a[panel.start + 1 :, panel.start + 1 :], panel.stop - panel.start
            vectors, joint = a[panel.start + 1 :, panel].copy(order="F"), np.zeros((width, width), order="F")
            _call("dlarft", "F", "C", len(corner), width, vectors, scalars[panel], joint)
            _border_with_identity(corner, width)
            for columns in spans(len(corner), 2048):
                strip = corner[:, columns]
                work = np.empty((strip.shape[1], width), order="F")
                _call("dlarfb", "L", "N", "F", "C", *strip.shape, width, vectors, joint, strip, work)
            advance()
    _border_with_identity(a, 1)


def _border_with_identity(a: Floats, width: int) -> None:
    a[:width], a[:, :width] = 0.0, 0.0
    a[:width, :width] = np.eye(width)
