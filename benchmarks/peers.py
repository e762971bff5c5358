"""Python's peers, on a frame whose predictors are named x1, x2, ... Each gives the coefficients."""

import numpy as np
import pandas as pd


def _coefficients(model, d: pd.DataFrame, response: str) -> np.ndarray:
    model.fit(d.filter(regex=r"^x\d"), d[response])
    return np.append(model.intercept_, model.coef_)


def scikit_learn_lm(d: pd.DataFrame) -> np.ndarray:
    from sklearn.linear_model import LinearRegression

    return _coefficients(LinearRegression(), d, "y")


def scikit_learn_logit(d: pd.DataFrame) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    return _coefficients(LogisticRegression(C=np.inf, solver="newton-cholesky"), d, "won")


def glum_logit(d: pd.DataFrame) -> np.ndarray:
    from glum import GeneralizedLinearRegressor

    return _coefficients(GeneralizedLinearRegressor(family="binomial", alpha=0), d, "won")


def statsmodels_fit(d: pd.DataFrame, **covariance):
    import statsmodels.api as sm

    x = sm.add_constant(d.filter(regex=r"^x\d").to_numpy())
    return sm.OLS(d["y"].to_numpy(), x).fit(**covariance)


def statsmodels_lm(d: pd.DataFrame) -> np.ndarray:
    return statsmodels_fit(d).params
