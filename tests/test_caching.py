"""Time limits here only guard against hanging."""

import multiprocessing
import os
import threading

import pytest

from structkern.caching import cached_property

PATIENCE = 60


class Lazy:
    """Two properties, each computed by the function given for it."""

    def __init__(self, first=None, second=None):
        self.make_first, self.make_second = first, second

    @cached_property
    def first(self):
        return self.make_first()

    @cached_property
    def second(self):
        return self.make_second()


def at_once(*functions):
    """Their results, or None for one that hangs. Daemons, so that a deadlock fails the test and lets the run end."""
    results = [None] * len(functions)

    def run(number):
        results[number] = functions[number]()

    threads = [threading.Thread(target=run, args=[number], daemon=True) for number in range(len(functions))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(PATIENCE)
    return results


def test_objects_that_need_two_properties_in_opposite_orders_do_not_deadlock():
    both_inside = threading.Barrier(2, timeout=PATIENCE)

    def once_both_are_inside(other, name):
        both_inside.wait()
        return getattr(other, name)

    one = Lazy(first=lambda: once_both_are_inside(Lazy(second=lambda: "one"), "second"))
    two = Lazy(second=lambda: once_both_are_inside(Lazy(first=lambda: "two"), "first"))
    assert at_once(lambda: one.first, lambda: two.second) == ["one", "two"]


def test_threads_that_ask_together_share_one_computation():
    made, entered_twice = [], threading.Event()

    def make():
        made.append(object())
        if len(made) > 1:
            entered_twice.set()
        entered_twice.wait(0.2)
        return made[-1]

    lazy = Lazy(make)
    assert at_once(*[lambda: lazy.first] * 8) == made * 8


def test_a_failure_is_not_kept():
    divisors = iter([0, 2])
    lazy = Lazy(lambda: 1 / next(divisors))
    with pytest.raises(ZeroDivisionError):
        _ = lazy.first
    assert at_once(lambda: lazy.first) == [0.5]
    assert lazy.first == 0.5


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_child_forked_during_a_computation_does_it_itself():
    inside, release, parent = threading.Event(), threading.Event(), os.getpid()
    lazy = Lazy(lambda: os.getpid() == parent and (inside.set(), release.wait()))
    threading.Thread(target=lambda: lazy.first, daemon=True).start()
    child = multiprocessing.get_context("fork").Process(target=lambda: lazy.first, daemon=True)
    try:
        inside.wait(PATIENCE)
        child.start()
        child.join(PATIENCE)
        assert child.exitcode == 0
    finally:
        release.set()
