import hashlib
import os
import tempfile
from pathlib import Path

# Numba notices a change only in the file of a cached function, and not in these, which others inline; nor does
# its cache tell checked code from unchecked. So each state of them gets a cache of its own.
_ENGINE = Path(__file__).parents[1] / "structkern" / "engine"
_INLINED = b"".join((_ENGINE / f"{name}.py").read_bytes() for name in ("jit", "hashing", "lanes", "exponential"))
_STATE = hashlib.sha256(_INLINED + os.environ.get("NUMBA_BOUNDSCHECK", "").encode()).hexdigest()[:12]
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir()) / f"structkern-tests-{_STATE}"))
os.environ.setdefault("MPLBACKEND", "Agg")
