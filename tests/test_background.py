"""A job in a second process behaves as it would in the first, and leaves nothing."""

import subprocess
import sys
import time
import warnings
from contextlib import suppress
from functools import partial

import psutil
import pytest

from rare_omics.core.resampling import spread
from rare_omics.reporting.background import meanwhile


def children():
    return set(psutil.Process().children())


def test_answers_and_warnings_come_back_from_another_process():
    before = children()
    with meanwhile(partial(spread, eval, ["__import__('os').getpid()"]), 2) as answer:
        assert answer() != [psutil.Process().pid]
    with meanwhile(partial(spread, warnings.warn, ["careful"]), 2) as answer:
        with pytest.warns(UserWarning, match="careful"):
            answer()
    assert children() <= before


def test_an_error_on_either_side_is_raised_and_ends_the_process():
    before = children()
    with pytest.raises(ValueError, match="one"):
        with meanwhile(partial(spread, int, ["one"]), 2) as answer:
            answer()
    with pytest.raises(KeyError), meanwhile(partial(spread, len, [b"x" * 10**7]), 2):
        raise KeyError
    assert children() <= before


def test_the_process_does_not_outlive_a_killed_program():
    code = """
import functools, time
from rare_omics.reporting.background import meanwhile
from rare_omics.core.resampling import spread
with meanwhile(functools.partial(spread, time.sleep, [600]), 2) as answer:
    print(flush=True)
    answer()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        (second,) = psutil.Process(run.pid).children()
        run.kill()
    with suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if second.status() == psutil.STATUS_ZOMBIE:  # ended, but not yet collected
                return
            time.sleep(0.1)
        pytest.fail("The second process is still running.")
