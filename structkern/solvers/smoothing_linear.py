"""Local linear regression, as a correction to the weights of a local average.

With weights w that sum to 1, their mean x̄ and covariance C, the weighted least-squares plane has at q the
value Σ lⱼ yⱼ, where lⱼ = wⱼ (1 + (q − x̄)ᵀ C⁺ (xⱼ − x̄)). The pseudo-inverse leaves the plane level along any
direction in which the weighted samples do not spread.
"""

import numpy as np

from structkern.arrays import Floats
from structkern.engine.threads import spans

#: A direction with less than this share of the largest variance has only rounding error in it.
_FLAT = 1e-12
#: The most offsets that are held at once.
_ENTRIES = 2**17


def tilt(weights: Floats, queries: Floats, points: Floats, units: Floats) -> Floats:
    """l for each row of w. ``units`` has a length for each column, which makes their spreads comparable."""
    transposed, tilted = np.ascontiguousarray(points.T), np.empty_like(weights)
    for rows in spans(len(weights), max(1, _ENTRIES // (len(units) * max(points.shape)))):
        block = weights[rows]
        # Offsets from the heaviest sample keep the spread exact when that sample outweighs all others.
        anchors = points[block.argmax(axis=1)]
        offsets = (transposed - anchors[:, :, None]) / units[:, None]
        weighted = offsets * block[:, None, :]
        means = weighted.sum(axis=2, keepdims=True)
        covariances = np.nan_to_num(weighted @ offsets.swapaxes(1, 2) - means * means.swapaxes(1, 2), posinf=0)
        steps = ((queries[rows] - anchors) / units)[:, None, :] - means.swapaxes(1, 2)
        slopes = steps @ np.linalg.pinv(covariances, _FLAT, hermitian=True)
        tilted[rows] = block * (1 - slopes @ means)[:, 0] + (slopes @ weighted)[:, 0]
    return tilted
