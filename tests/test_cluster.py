"""Resampling gives the serial answer on threads and on a real local Dask cluster."""

import os
import signal
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

import rare_omics as ro
from rare_omics.cli import main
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


def analyses():
    """One call of each kind of resampling, on small inputs."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(40, 30)) + rng.normal(size=(40, 1)))
    groups = pd.Series(np.arange(40) % 2)
    outcome = pd.DataFrame({"time": rng.exponential(size=40), "event": 1})
    sets = {"a": range(10), "b": range(5, 25)}
    model = ro.genetics.TraitModel("dominant", 0.01, 0.8, 0.01)
    families = ro.genetics.simulate_families(
        model, 3, markers={"m": 0.1, "n": 0.5}, min_affected=3
    )
    calls = [
        partial(ro.survival.logrank, outcome.time, outcome.event, groups),
        partial(ro.batch.diagnose, x, groups),
        partial(ro.meta.combine_ranks, x[:3], permutations=30),
        partial(ro.pathways.global_test, x.add(groups, axis=0), groups, sets),
        partial(ro.pathways.gsea, x.iloc[0], sets),
        partial(ro.networks.glasso, x, "stability", rounds=2),
        partial(ro.networks.bayesian_network, x.iloc[:, :5], rounds=4),
        partial(ro.risk.evaluate, x, outcome=outcome, repeats=2),
        partial(ro.genetics.allele_sharing, families, n_simulations=19),
        partial(ro.genetics.expected_lod, families, model, n_simulations=5),
    ]
    return {call.func.__name__: call() for call in calls}


def test_analyses_give_the_serial_answer(client):
    serial = analyses()
    for backend in ("threading", "dask"):
        with parallel_config(backend=backend, n_jobs=2):
            for name, result in analyses().items():
                pd.testing.assert_frame_equal(
                    result.table, serial[name].table, rtol=1e-12, obj=name
                )
                assert result.notes == serial[name].notes


def test_the_command_uses_the_cluster_and_says_so(client, tmp_path, capsys):
    for name, layer in ro.simulate.cohort(30, 2).cohort.layers.items():
        layer.rename_axis("sample").to_csv(tmp_path / f"{name}.csv")
    command = ["report", str(tmp_path), "-o", str(tmp_path / "report.html")]
    assert main([*command, "--jobs", "2"]) == 0
    here = capsys.readouterr().out
    (tmp_path / "report.html").unlink()
    with distributed.get_task_stream(client) as stream:
        assert main([*command, "--scheduler", client.scheduler.address]) == 0
    notice = f"Patient data go to the cluster at {client.scheduler.address}.\n"
    there = capsys.readouterr().out
    assert stream.data
    assert notice in there
    assert there.replace(notice, "") == here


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
