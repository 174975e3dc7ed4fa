import os
import platform
import subprocess
import sys

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from structkern.engine.lanes import (
    WIDTH,
    add,
    flush_denormals,
    load,
    multiply_add,
    registers,
    splat,
    store,
    where_equal,
)


def test_operations_act_on_each_lane():
    @numba.njit
    def operate(values, out):
        held = registers()
        held[0], held[1] = load(values, 1), load(values, 1 + WIDTH)
        store(out, 0, add(held[0], held[1]))
        store(out, WIDTH, multiply_add(held[0], held[1], splat(0.5)))
        store(out, 2 * WIDTH, where_equal(held[0], splat(1.0), held[1]))

    values, out = np.arange(1.0 + 2 * WIDTH), np.empty(3 * WIDTH)
    operate(values, out)
    a, b = values[1:].reshape(2, WIDTH)
    assert_array_equal(out, np.concatenate([a + b, a * b + 0.5, np.where(a == 1, b, 0)]))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 needs it")
def test_flushing_denormals_is_undone():
    flush, tiny = numba.njit(lambda on: flush_denormals(on)), np.float64(1e-300)
    before = flush(True)
    flushed = tiny * 1e-10
    assert flush(before)
    assert (flushed, tiny * 1e-10 > 0) == (0, True)


def test_vector_code_is_right_on_a_generic_processor():
    code = """
import numpy as np, structkern as sk
from tests import generators, oracles
texts = generators.strings(11, "abcdefghijklm", 12)
assert np.allclose(sk.Subsequence(3, normalize=False)(texts), oracles.gram(oracles.subsequence, texts), 1e-12, 0)
t = np.linspace(0, 30, 99)
assert np.allclose(sk.Gaussian()([[0]], t[:, None]), np.exp(-0.5 * t * t), 1e-15, 0)
"""
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True)
