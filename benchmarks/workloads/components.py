"""Principal components, and regression on components. Each regression gets a ready matrix."""

import numpy as np
import pandas as pd

from benchmarks.workload import Workload
from rstyle import MSEP, data, pcr, plsr, prcomp

SEGMENTS = 10
SETTINGS = {"scale": True, "validation": "CV", "segment_type": "consecutive"}
FITTERS = {
    "pcr": lambda d: pcr("y ~ x", 10, data=as_arrays(d), **SETTINGS),
    "plsr": lambda d: plsr("y ~ x", 10, data=as_arrays(d), **SETTINGS),
}


def hitters(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = data("Hitters").dropna().select_dtypes("number").astype(float)
    return {"d": d.drop(columns="Salary").assign(y=d["Salary"])}


def correlated(rows: int, columns: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        x = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns))
        x += rng.normal(size=x.shape)
        values = np.column_stack([x, x[:, :3].sum(axis=1) + rng.normal(size=rows)])
        return {"d": pd.DataFrame(values, columns=[*(f"x{j + 1}" for j in range(columns)), "y"])}

    return made


def as_arrays(d: pd.DataFrame) -> dict[str, np.ndarray]:
    values = d.to_numpy()
    return {"x": values[:, :-1], "y": values[:, -1]}


def scikit_learn_pca(d: pd.DataFrame) -> np.ndarray:
    from sklearn.decomposition import PCA

    return np.abs(PCA().fit_transform(d.to_numpy())[0, :3])


def scikit_learn_error(d: pd.DataFrame, name: str) -> float:
    """Of the largest model alone, where R and rstyle give the error of every size."""
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    x, y = as_arrays(d).values()
    solver = "full" if x.shape[1] > len(x) else "covariance_eigh"  # exact, and not randomized
    model = make_pipeline(StandardScaler(), PCA(10, svd_solver=solver), LinearRegression())
    model = model if name == "pcr" else PLSRegression(10)
    predicted = cross_val_predict(model, x, y, cv=SEGMENTS)
    model.fit(x, y)
    return np.square(predicted.ravel() - y).mean()


def regression(size: str, made, name: str) -> Workload:
    def error(d: pd.DataFrame) -> float:
        return MSEP(FITTERS[name](d)).val.iloc[0, -1]

    arguments = 'scale = TRUE, validation = "CV", segment.type = "consecutive"'
    return Workload(
        f"{name}, 10 components, cross-validated, {size}",
        data=made,
        rstyle=error,
        r=f"MSEP({name}(y ~ x, 10, {arguments}))$val[1, 1, 11]",
        r_setup="library(pls); x <- as.matrix(d[-ncol(d)]); y <- d$y",
        peers={"scikit-learn": lambda d: scikit_learn_error(d, name)},
        target=2,
    )


def analysis(size: str, made) -> Workload:
    return Workload(
        f"prcomp, {size}",
        data=made,
        rstyle=lambda d: np.abs(prcomp(d).x.to_numpy()[0, :3]),
        r="abs(prcomp(d)$x[1, 1:3])",
        peers={"scikit-learn": scikit_learn_pca},
        target=2,
    )


SIZES = {
    "Hitters": hitters,
    "1e5 x 30": correlated(100_000, 30),
    "100 x 2000": correlated(100, 2000),
}
WORKLOADS = [analysis(size, made) for size, made in SIZES.items()] + [
    regression(size, made, name) for size, made in SIZES.items() for name in FITTERS
]
