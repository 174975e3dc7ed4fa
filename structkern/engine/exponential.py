"""exp(x) for x ≤ 0 in arithmetic that the compiler can vectorise, which a call to the C library is not.

With x = n ln 2 + r and |r| ≤ ½ ln 2, exp(x) = 2ⁿ exp(r), and thirteen Taylor terms give exp(r) to about
one unit in the last place.
"""

import math

import numpy as np

from structkern.engine.jit import inlined

_LOG2_E = 1 / math.log(2)
# ln 2 in two parts. The first ends in zero bits, so that its product with n is exact.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to an integer, and leaves that integer in the low bits.
_ROUND = 1.5 * 2.0**52
_C = tuple(1 / math.factorial(k) for k in range(14))


@inlined
def exp_negative(x: float) -> float:
    x = x if x > -750.0 else -750.0
    shifted = x * _LOG2_E + _ROUND
    n = shifted - _ROUND
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    s = r * r
    even = _C[2] + s * (_C[4] + s * (_C[6] + s * (_C[8] + s * (_C[10] + s * _C[12]))))
    odd = _C[3] + s * (_C[5] + s * (_C[7] + s * (_C[9] + s * (_C[11] + s * _C[13]))))
    # 2ⁿ is applied in two steps, so that a result below the normal range rounds as it should.
    power = np.int64((np.float64(shifted).view(np.int64) + 1023 + 64) << 52).view(np.float64)
    return (1.0 + (r + s * (even + r * odd))) * power * 2.0**-64
