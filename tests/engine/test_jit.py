import signal

import numpy as np
import pytest

from structkern.engine.features import Features
from structkern.engine.hashing import chain_ids

IDS = chain_ids(np.arange(20_000))
OFFSETS = np.array([0, len(IDS)])
VOCABULARY = Features.count(IDS, OFFSETS).vocabulary


@pytest.mark.parametrize(
    "work", [lambda: Features.count(IDS, OFFSETS), lambda: VOCABULARY.find(IDS)], ids=["tuple", "array"]
)
def test_ctrl_c_inside_compiled_code_is_a_keyboard_interrupt(work):
    def interrupted():
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        while True:
            work()

    work()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(20):
            with pytest.raises(KeyboardInterrupt):
                interrupted()
    finally:
        signal.signal(signal.SIGALRM, before)
