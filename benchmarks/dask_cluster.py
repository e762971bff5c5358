"""Fit to more data than the workers can hold: `python -m benchmarks.dask_cluster [gigabytes]`.

Parquet files of doubles go to a temporary folder. Two worker processes with 1 GB each fit them,
once undisturbed and once while one of them is killed. The reference shares no code with rstyle:
it solves the normal equations, summed in extended precision as the files are written.
"""

import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

from rstyle import lm

PREDICTORS, ROWS_A_FILE, TOLERANCE = 49, 125_000, 1e-9


def write_files(folder, count):
    """Returns the reference coefficients."""
    rng = np.random.default_rng(1)
    names = [f"x{j}" for j in range(1, PREDICTORS + 1)]
    beta = rng.uniform(0.5, 2, PREDICTORS)
    products = np.zeros((PREDICTORS + 2, PREDICTORS + 2), np.longdouble)
    for i in range(count):
        x = rng.normal(size=(PREDICTORS, ROWS_A_FILE)) + rng.normal(i / count, 1, ROWS_A_FILE)
        y = 3 + beta @ x + rng.normal(size=ROWS_A_FILE)
        columns = np.vstack([np.ones(ROWS_A_FILE), x, y])
        products += columns @ columns.T
        table = pd.DataFrame(columns[1:].T, columns=[*names, "y"])
        table.to_parquet(folder / f"{i:04}.parquet", compression=None, use_dictionary=False)
    gram, moment = products[:-1, :-1], products[:-1, -1]
    reference = np.zeros(len(moment), np.longdouble)
    for _ in range(3):  # iterative refinement
        reference += np.linalg.solve(gram.astype(float), (moment - gram @ reference).astype(float))
    return reference.astype(float)


def timed_fit(folder):
    start = time.perf_counter()
    fit = lm("y ~ .", dd.read_parquet(folder))
    return fit.coefficients.to_numpy(), time.perf_counter() - start


def peak_gigabytes():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024) / 1e9


def worker_ids(cluster):
    return [nanny.pid for nanny in cluster.workers.values()]


def main(gigabytes):
    count = max(round(gigabytes * 1e9 / (8 * (PREDICTORS + 1) * ROWS_A_FILE)), 1)
    with (
        tempfile.TemporaryDirectory() as name,
        # A survivor would try to reach the dead worker for 30 seconds.
        dask.config.set({"distributed.comm.timeouts.connect": "5s", "temporary-directory": name}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="1GB",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        folder = Path(name, "data")
        folder.mkdir()
        reference = write_files(folder, count)
        size = sum(file.stat().st_size for file in folder.iterdir()) / 1e9
        print(f"{count * ROWS_A_FILE:,} rows x {PREDICTORS + 1} in {count} files, {size:.2f} GB")

        started = worker_ids(cluster)
        found, seconds = timed_fit(folder)
        error, steady = np.abs(found / reference - 1).max(), worker_ids(cluster) == started
        print(f"lm: {seconds:.1f} s; largest relative error {error:.1e}; no restart: {steady}")
        print(f"peak memory of a worker: {max(client.run(peak_gigabytes).values()):.2f} GB")

        victim = psutil.Process(worker_ids(cluster)[0])
        killer = threading.Timer(seconds / 2, victim.kill)
        killer.start()
        again, seconds = timed_fit(folder)
        killer.cancel()
        killed, same = not victim.is_running(), np.array_equal(again, found)
        print(f"worker killed midway: {killed}; {seconds:.1f} s; identical coefficients: {same}")
        client.wait_for_workers(2, timeout=60)  # a cluster is slow to close while a worker starts
    return error < TOLERANCE and steady and killed and same


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the files are removed
    sys.exit(not main(float(sys.argv[1]) if sys.argv[1:] else 4))
