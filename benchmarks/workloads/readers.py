"""Reading files. Each side's answer is the sum of one column."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyreadstat

from benchmarks.workload import Workload, rscript
from rstyle import load, read_csv, read_dta, read_excel, read_rds, read_sas, read_sav


def survey(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    table = pd.DataFrame(rng.normal(size=(rows, 8)).round(6)).add_prefix("x")
    return table.assign(n=rng.integers(1000, size=rows), g=rng.choice(["lo", "mid", "hi"], rows))


def csv_workload(name: str, rows: int, r_reader: str, **dialect: str) -> Workload:
    def save(rng: np.random.Generator) -> dict[str, str]:
        survey(rng, rows).to_csv("d.csv", index=False, **dialect)
        return {"path": "d.csv"}

    return Workload(
        name,
        data=save,
        rstyle=lambda path: read_csv(path).x0.sum(),
        r=f"sum({r_reader}(path)$x0)",
        peers={"pandas": lambda path: pd.read_csv(path, **dialect).x0.sum()},
        target=2,
        against="R",
    )


def save_rds(rng: np.random.Generator) -> dict[str, str]:
    survey(rng, 200_000).to_csv("d.csv", index=False)
    rscript("saveRDS(read.csv('d.csv', stringsAsFactors = TRUE), 'd.rds')")()
    return {"path": "d.rds"}


def save_workspace(rng: np.random.Generator) -> dict[str, str]:
    rscript(f"d <- readRDS('{save_rds(rng)['path']}'); save(d, file = 'd.RData')")()
    return {"path": "d.RData"}


Reader = Callable[[str], pd.DataFrame]


def haven_workload(reader: Reader, suffix: str, **peers: Reader) -> Workload:
    def save(rng: np.random.Generator) -> dict[str, str]:
        survey(rng, 200_000).to_csv("d.csv", index=False)
        rscript(f"haven::write_{suffix}(read.csv('d.csv'), 'd.{suffix}')")()
        return {"path": f"d.{suffix}"}

    return Workload(
        f"{reader.__name__}, 200,000 x 10",
        data=save,
        rstyle=lambda path: reader(path).x0.sum(),
        r=f"sum(haven::read_{suffix}(path)$x0)",
        peers={name: lambda path, peer=peer: peer(path).x0.sum() for name, peer in peers.items()},
    )


def save_workbook(rng: np.random.Generator) -> dict[str, str]:
    survey(rng, 5000).to_excel("d.xlsx", index=False)
    return {"path": "d.xlsx"}


WORKLOADS = [
    csv_workload("read_csv, 1,000 x 10", 1000, "read.csv"),
    csv_workload("read_csv, 200,000 x 10", 200_000, "read.csv"),
    csv_workload(
        "read_csv, 200,000 x 10, decimal commas", 200_000, "read.csv2", sep=";", decimal=","
    ),
    Workload(
        "read_rds, 200,000 x 10",
        data=save_rds,
        rstyle=lambda path: read_rds(path).x0.sum(),
        r="sum(readRDS(path)$x0)",
    ),
    Workload(
        "load, 200,000 x 10",
        data=save_workspace,
        rstyle=lambda path: load(path)["d"].x0.sum(),
        r="load(path); sum(d$x0)",
    ),
    haven_workload(read_dta, "dta", pandas=pd.read_stata),
    haven_workload(read_sav, "sav", pyreadstat=lambda path: pyreadstat.read_sav(path)[0]),
    haven_workload(read_sas, "xpt", pyreadstat=lambda path: pyreadstat.read_xport(path)[0]),
    Workload(
        "read_excel, 5,000 x 10",
        data=save_workbook,
        rstyle=lambda path: read_excel(path).x0.sum(),
        peers={"pandas": lambda path: pd.read_excel(path).x0.sum()},
    ),
]
