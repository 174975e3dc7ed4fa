import hashlib
import os
import tempfile
from pathlib import Path

import pytest

# Numba notices a change only in the file of a cached function, and not in these, which others inline; nor does
# its cache tell checked code from unchecked. So each state of them gets a cache of its own.
_ENGINE = Path(__file__).parents[1] / "structkern" / "engine"
_INLINED = b"".join((_ENGINE / f"{name}.py").read_bytes() for name in ("jit", "hashing", "lanes", "exponential"))
_STATE = hashlib.sha256(_INLINED + os.environ.get("NUMBA_BOUNDSCHECK", "").encode()).hexdigest()[:12]
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir()) / f"structkern-tests-{_STATE}"))
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def client():
    """One Dask cluster of two processes, on loopback. It is not the default scheduler: pass it where wanted."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
