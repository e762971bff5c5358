"""R's d, p, q and r functions. They are spelt out so that editors see their signatures; what they
do is in the table of `laws.py`.

`lower_tail=False` refers to the upper tail, `log` and `log_p` put probabilities on the log scale,
and `ncp` is a noncentrality.
"""

from typing import Any

from rstyle.core.arguments import public
from rstyle.rlang.arguments import Numbers
from rstyle.rlang.library import laws
from rstyle.rlang.library.registry import F, Registry

builtin = Registry()


def _curve(function: F) -> F:
    return builtin.row_by_row(function.__name__)(public(function))  # type: ignore[return-value]


def _random(function: F) -> F:
    register = builtin(function.__name__, is_random=True, keeps="columns")
    return register(public(function))  # type: ignore[return-value]


@_curve
def dnorm(x: Numbers, mean: Numbers = 0, sd: Numbers = 1, log: bool = False) -> Any:
    """The density of a normal variable.

    >>> round(dnorm(1), 4)
    0.242
    """
    return laws.NORMAL.density(**locals())


@_curve
def pnorm(
    q: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that a normal variable is at most `q`.

    >>> round(pnorm(1.96), 4)
    0.975
    """
    return laws.NORMAL.probability(**locals())


@_curve
def qnorm(
    p: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of a normal variable.

    >>> round(qnorm(0.975), 4)
    1.96
    """
    return laws.NORMAL.quantile(**locals())


@_random
def rnorm(n: Any, mean: Numbers = 0, sd: Numbers = 1) -> Any:
    """`n` draws of a normal variable.

    >>> set_seed(1)
    >>> rnorm(3, mean=[0, 10, 100])
    array([-0.62645381, 10.18364332, 99.16437139])
    """
    return laws.NORMAL.draws(**locals())


@_curve
def dt(x: Numbers, df: Numbers, ncp: Numbers = None, log: bool = False) -> Any:
    """The density of Student's t.

    >>> round(dt(0, 10), 4)
    0.3891
    """
    return laws.STUDENT.density(**locals())


@_curve
def pt(
    q: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that Student's t is at most `q`.

    >>> round(pt(2.5, 10, lower_tail=False), 4)
    0.0157
    """
    return laws.STUDENT.probability(**locals())


@_curve
def qt(
    p: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of Student's t.

    >>> round(qt(0.975, 10), 4)
    2.2281
    """
    return laws.STUDENT.quantile(**locals())


@_random
def rt(n: Any, df: Numbers, ncp: Numbers = None) -> Any:
    """`n` draws of Student's t.

    >>> set_seed(1)
    >>> rt(3, 5)
    array([-0.65769408, -0.59734723,  0.51893251])
    """
    return laws.STUDENT.draws(**locals())


@_curve
def df(x: Numbers, df1: Numbers, df2: Numbers, ncp: Numbers = None, log: bool = False) -> Any:
    """The density of an F ratio.

    >>> round(df(1, 2, 20), 4)
    0.3505
    """
    return laws.FISHER.density(**locals())


@_curve
def pf(
    q: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The chance that an F ratio is at most `q`.

    >>> round(pf(4, 2, 20, lower_tail=False), 4)
    0.0346
    """
    return laws.FISHER.probability(**locals())


@_curve
def qf(
    p: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of an F ratio.

    >>> round(qf(0.95, 2, 20), 4)
    3.4928
    """
    return laws.FISHER.quantile(**locals())


@_random
def rf(n: Any, df1: Numbers, df2: Numbers, ncp: Numbers = None) -> Any:
    """`n` draws of an F ratio.

    >>> set_seed(1)
    >>> rf(3, 2, 20)
    array([0.11049318, 1.66760348, 1.02631694])
    """
    return laws.FISHER.draws(**locals())


@_curve
def dchisq(x: Numbers, df: Numbers, ncp: Numbers = None, log: bool = False) -> Any:
    """The density of a chi-squared variable.

    >>> round(dchisq(2, 3), 4)
    0.2076
    """
    return laws.CHI_SQUARED.density(**locals())


@_curve
def pchisq(
    q: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that a chi-squared variable is at most `q`.

    >>> round(pchisq(3.84, 1, lower_tail=False), 4)
    0.05
    """
    return laws.CHI_SQUARED.probability(**locals())


@_curve
def qchisq(
    p: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of a chi-squared variable.

    >>> round(qchisq(0.95, 1), 4)
    3.8415
    """
    return laws.CHI_SQUARED.quantile(**locals())


@_random
def rchisq(n: Any, df: Numbers, ncp: Numbers = None) -> Any:
    """`n` draws of a chi-squared variable.

    >>> set_seed(1)
    >>> rchisq(3, 4)
    array([1.66173   , 7.14151269, 6.92634076])
    """
    return laws.CHI_SQUARED.draws(**locals())


@_curve
def dbinom(x: Numbers, size: Numbers, prob: Numbers, log: bool = False) -> Any:
    """The chance that the number of successes in `size` trials is `x`.

    >>> round(dbinom(3, 10, 0.2), 4)
    0.2013
    """
    return laws.BINOMIAL.density(**locals())


@_curve
def pbinom(
    q: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that the number of successes in `size` trials is at most `q`.

    >>> round(pbinom(3, 10, 0.2), 4)
    0.8791
    """
    return laws.BINOMIAL.probability(**locals())


@_curve
def qbinom(
    p: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of the number of successes in `size` trials.

    >>> round(qbinom(0.5, 10, 0.2), 4)
    2.0
    """
    return laws.BINOMIAL.quantile(**locals())


@_random
def rbinom(n: Any, size: Numbers, prob: Numbers) -> Any:
    """`n` draws of the number of successes in `size` trials.

    >>> set_seed(1)
    >>> rbinom(5, 10, 0.5)
    array([4, 4, 5, 7, 4])
    """
    return laws.BINOMIAL.draws(**locals())


@_curve
def dpois(x: Numbers, lambda_: Numbers, log: bool = False) -> Any:
    """The chance that a Poisson count with mean `lambda_` is `x`.

    >>> round(dpois(2, 3.5), 4)
    0.185
    """
    return laws.POISSON.density(**locals())


@_curve
def ppois(q: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The chance that a Poisson count with mean `lambda_` is at most `q`.

    >>> round(ppois(2, 3.5), 4)
    0.3208
    """
    return laws.POISSON.probability(**locals())


@_curve
def qpois(p: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of a Poisson count with mean `lambda_`.

    >>> round(qpois(0.9, 3.5), 4)
    6.0
    """
    return laws.POISSON.quantile(**locals())


@_random
def rpois(n: Any, lambda_: Numbers) -> Any:
    """`n` draws of a Poisson count with mean `lambda_`.

    >>> set_seed(1)
    >>> rpois(5, 3)
    array([2, 2, 3, 5, 2])
    """
    return laws.POISSON.draws(**locals())


@_curve
def dnbinom(
    x: Numbers, size: Numbers, prob: Numbers = None, mu: Numbers = None, log: bool = False
) -> Any:
    """The chance that the number of failures before `size` successes is `x`.

    >>> round(dnbinom(3, 2, mu=4), 4)
    0.1317
    """
    return laws.NEGATIVE_BINOMIAL.density(**locals())


@_curve
def pnbinom(
    q: Numbers,
    size: Numbers,
    prob: Numbers = None,
    mu: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The chance that the number of failures before `size` successes is at most `q`.

    >>> round(pnbinom(3, 2, 0.5), 4)
    0.8125
    """
    return laws.NEGATIVE_BINOMIAL.probability(**locals())


@_curve
def qnbinom(
    p: Numbers,
    size: Numbers,
    prob: Numbers = None,
    mu: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of the number of failures before `size` successes.

    >>> round(qnbinom(0.9, 2, mu=4), 4)
    9.0
    """
    return laws.NEGATIVE_BINOMIAL.quantile(**locals())


@_random
def rnbinom(n: Any, size: Numbers, prob: Numbers = None, mu: Numbers = None) -> Any:
    """`n` draws of the number of failures before `size` successes.

    >>> set_seed(1)
    >>> rnbinom(5, 2, mu=4)
    array([3, 2, 2, 2, 2])
    """
    return laws.NEGATIVE_BINOMIAL.draws(**locals())


@_curve
def dunif(x: Numbers, min: Numbers = 0, max: Numbers = 1, log: bool = False) -> Any:
    """The density of a uniform variable.

    >>> round(dunif(1, 0, 4), 4)
    0.25
    """
    return laws.UNIFORM.density(**locals())


@_curve
def punif(
    q: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that a uniform variable is at most `q`.

    >>> round(punif(1, 0, 4), 4)
    0.25
    """
    return laws.UNIFORM.probability(**locals())


@_curve
def qunif(
    p: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of a uniform variable.

    >>> round(qunif(0.5, 0, 4), 4)
    2.0
    """
    return laws.UNIFORM.quantile(**locals())


@_random
def runif(n: Any, min: Numbers = 0, max: Numbers = 1) -> Any:
    """`n` draws of a uniform variable.

    >>> set_seed(1)
    >>> runif(3)
    array([0.26550866, 0.3721239 , 0.57285336])
    """
    return laws.UNIFORM.draws(**locals())


@_curve
def dexp(x: Numbers, rate: Numbers = 1, log: bool = False) -> Any:
    """The density of an exponential variable with mean `1 / rate`.

    >>> round(dexp(1, 2), 4)
    0.2707
    """
    return laws.EXPONENTIAL.density(**locals())


@_curve
def pexp(q: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The chance that an exponential variable with mean `1 / rate` is at most `q`.

    >>> round(pexp(1, 2), 4)
    0.8647
    """
    return laws.EXPONENTIAL.probability(**locals())


@_curve
def qexp(p: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of an exponential variable with mean `1 / rate`.

    >>> round(qexp(0.5, 2), 4)
    0.3466
    """
    return laws.EXPONENTIAL.quantile(**locals())


@_random
def rexp(n: Any, rate: Numbers = 1) -> Any:
    """`n` draws of an exponential variable with mean `1 / rate`.

    >>> set_seed(1)
    >>> rexp(3)
    array([0.75518183, 1.18164278, 0.14570673])
    """
    return laws.EXPONENTIAL.draws(**locals())


@_curve
def dgamma(
    x: Numbers, shape: Numbers, rate: Numbers = None, scale: Numbers = None, log: bool = False
) -> Any:
    """The density of a gamma variable with mean `shape / rate`, or `shape * scale`.

    >>> round(dgamma(2, 3), 4)
    0.2707
    """
    return laws.GAMMA.density(**locals())


@_curve
def pgamma(
    q: Numbers,
    shape: Numbers,
    rate: Numbers = None,
    scale: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The chance that a gamma variable of mean `shape / rate` or `shape * scale` is at most `q`.

    >>> round(pgamma(2, 3, rate=2), 4)
    0.7619
    """
    return laws.GAMMA.probability(**locals())


@_curve
def qgamma(
    p: Numbers,
    shape: Numbers,
    rate: Numbers = None,
    scale: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of a gamma variable with mean `shape / rate`, or `shape * scale`.

    >>> round(qgamma(0.3, 2, scale=4), 4)
    4.3894
    """
    return laws.GAMMA.quantile(**locals())


@_random
def rgamma(n: Any, shape: Numbers, rate: Numbers = None, scale: Numbers = None) -> Any:
    """`n` draws of a gamma variable with mean `shape / rate`, or `shape * scale`.

    >>> set_seed(1)
    >>> rgamma(3, 7)
    array([ 5.00096099, 10.33242772, 10.14884006])
    """
    return laws.GAMMA.draws(**locals())


@_curve
def dbeta(
    x: Numbers, shape1: Numbers, shape2: Numbers, ncp: Numbers = None, log: bool = False
) -> Any:
    """The density of a beta variable.

    >>> round(dbeta(0.3, 2, 5), 4)
    2.1609
    """
    return laws.BETA.density(**locals())


@_curve
def pbeta(
    q: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The chance that a beta variable is at most `q`.

    >>> round(pbeta(0.3, 2, 5), 4)
    0.5798
    """
    return laws.BETA.probability(**locals())


@_curve
def qbeta(
    p: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of a beta variable.

    >>> round(qbeta(0.5, 2, 5), 4)
    0.2644
    """
    return laws.BETA.quantile(**locals())


@_random
def rbeta(n: Any, shape1: Numbers, shape2: Numbers, ncp: Numbers = None) -> Any:
    """`n` draws of a beta variable.

    >>> set_seed(1)
    >>> rbeta(3, 2, 5)
    array([0.17547129, 0.32425879, 0.14560015])
    """
    return laws.BETA.draws(**locals())


@_curve
def dlogis(x: Numbers, location: Numbers = 0, scale: Numbers = 1, log: bool = False) -> Any:
    """The density of a logistic variable.

    >>> round(dlogis(0), 4)
    0.25
    """
    return laws.LOGISTIC.density(**locals())


@_curve
def plogis(
    q: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The logistic distribution function, which turns log odds into a probability.

    >>> round(plogis(2), 4)
    0.8808
    """
    return laws.LOGISTIC.probability(**locals())


@_curve
def qlogis(
    p: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The logistic quantile, which turns a probability into log odds.

    >>> round(qlogis(0.1), 4)
    -2.1972
    """
    return laws.LOGISTIC.quantile(**locals())


@_random
def rlogis(n: Any, location: Numbers = 0, scale: Numbers = 1) -> Any:
    """`n` draws of a logistic variable.

    >>> set_seed(1)
    >>> rlogis(3)
    array([-1.01753073, -0.52311599,  0.29350241])
    """
    return laws.LOGISTIC.draws(**locals())


@_curve
def dlnorm(x: Numbers, meanlog: Numbers = 0, sdlog: Numbers = 1, log: bool = False) -> Any:
    """The density of a variable whose logarithm is normal.

    >>> round(dlnorm(2), 4)
    0.1569
    """
    return laws.LOG_NORMAL.density(**locals())


@_curve
def plnorm(
    q: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The chance that a variable whose logarithm is normal is at most `q`.

    >>> round(plnorm(2), 4)
    0.7559
    """
    return laws.LOG_NORMAL.probability(**locals())


@_curve
def qlnorm(
    p: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of a variable whose logarithm is normal.

    >>> round(qlnorm(0.9), 4)
    3.6022
    """
    return laws.LOG_NORMAL.quantile(**locals())


@_random
def rlnorm(n: Any, meanlog: Numbers = 0, sdlog: Numbers = 1) -> Any:
    """`n` draws of a variable whose logarithm is normal.

    >>> set_seed(1)
    >>> rlnorm(3)
    array([0.53448383, 1.20158717, 0.43360183])
    """
    return laws.LOG_NORMAL.draws(**locals())


@_curve
def dweibull(x: Numbers, shape: Numbers, scale: Numbers = 1, log: bool = False) -> Any:
    """The density of a Weibull variable.

    >>> round(dweibull(1, 2, 3), 4)
    0.1989
    """
    return laws.WEIBULL.density(**locals())


@_curve
def pweibull(
    q: Numbers, shape: Numbers, scale: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that a Weibull variable is at most `q`.

    >>> round(pweibull(1, 2, 3), 4)
    0.1052
    """
    return laws.WEIBULL.probability(**locals())


@_curve
def qweibull(
    p: Numbers, shape: Numbers, scale: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of a Weibull variable.

    >>> round(qweibull(0.5, 2, 3), 4)
    2.4977
    """
    return laws.WEIBULL.quantile(**locals())


@_random
def rweibull(n: Any, shape: Numbers, scale: Numbers = 1) -> Any:
    """`n` draws of a Weibull variable.

    >>> set_seed(1)
    >>> rweibull(3, 2)
    array([1.15156754, 0.99424766, 0.7464084 ])
    """
    return laws.WEIBULL.draws(**locals())
