"""Resampling gives the serial answer on threads and on a real local Dask cluster."""

import os
import signal
import time
from functools import partial

import numpy as np
import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

import rare_omics as ro
from rare_omics.core.resampling import replicate, spread

distributed = pytest.importorskip("distributed")
VALUES = np.random.default_rng(0).normal(size=2_000_000)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


def test_threads_divide_the_blas_threads_and_give_them_back():
    def blas_threads(_=None):
        return {i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        assert spread(blas_threads, range(2), n_jobs=2) == [{1}, {1}]
        assert blas_threads() == {2}


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_bad_number_of_jobs_is_refused(n_jobs):
    with pytest.raises(ro.InputError, match="n_jobs"):
        spread(abs, [1, 2], n_jobs=n_jobs)


def test_arrays_reach_each_worker_once(client, tmp_path):
    class Parcel:
        """Leaves a line in the log of each process that unpacks it."""

        def __init__(self, values):
            self.values = values

        def __setstate__(self, state):
            vars(self).update(state)
            with (tmp_path / str(os.getpid())).open("a") as log:
                log.write("arrived\n")

    def draw(parcel, rng):
        time.sleep(0.1)
        return os.getpid(), rng.choice(parcel.values)

    with parallel_config(backend="dask"):
        found = replicate(partial(draw, Parcel(VALUES)), 50)
    workers, drawn = zip(*found, strict=True)
    assert list(drawn) == replicate(lambda rng: rng.choice(VALUES), 50)
    assert set(workers) == set(client.run(os.getpid).values())
    for worker in set(workers):
        assert (tmp_path / str(worker)).read_text() == "arrived\n"


def test_an_error_on_a_worker_reaches_the_caller(client):
    def refuse(rng):
        raise ro.InputError("Too few events.")

    with parallel_config(backend="dask"), pytest.raises(ro.InputError, match="Too few"):
        replicate(refuse, 4)


def test_a_killed_worker_changes_nothing(client):
    doomed = min(client.run(os.getpid).values())
    values = VALUES

    def draw(number):
        time.sleep(0.05)
        if number >= 10 and os.getpid() == doomed:
            os.kill(doomed, signal.SIGKILL)
        return values[number :: number + 1].sum()

    with parallel_config(backend="dask"):
        found = spread(draw, range(40))
    assert found == [values[number :: number + 1].sum() for number in range(40)]
    assert doomed not in client.run(os.getpid).values()
