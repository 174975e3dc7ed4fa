"""Names for the array types that pass between stages."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
#: Content-derived 64-bit identifiers of symbols, labels and features.
Ids: TypeAlias = NDArray[np.uint64]
Array: TypeAlias = NDArray[Any]
#: Which samples to take.
Index: TypeAlias = slice | NDArray[np.integer[Any]]
#: A user's collection: a list, tuple, array, Series, DataFrame or ``Dataset.X``.
Samples: TypeAlias = Any
