"""The first hour in a notebook: display, completion, R's habits, warnings and tracebacks."""

import pickle
import pydoc
import re

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from rstyle import RStyleError, RStyleWarning

SETUP = """
from rstyle import *
d = data("mtcars")
new = d.head(2)
fit, logit = lm("mpg ~ wt + factor(cyl)", d), glm("am ~ wt", binomial, d)
shrunk, path = ridge("mpg ~ wt + hp", d, 1), glmnet("mpg ~ wt + hp", data=d)
search, brief = regsubsets("mpg ~ wt + hp", d), summary(fit)
"""

RESULTS = """
fit; logit; shrunk; path; search; brief; summary(logit); summary(shrunk); summary(search); d; d.mpg
summary(d); summary(d.mpg); coef(fit); vcov(fit); confint(fit); anova(fit); Anova(fit); drop1(fit)
logLik(fit); AIC(fit, fit); predict(fit, new, se_fit=True); predict(fit, new, type="terms")
coeftest(fit); bptest(fit); linearHypothesis(fit, "wt = 0"); influence_measures(fit); vif(fit)
coef(path); cv_glmnet("mpg ~ wt + hp", data=d); search.cv(); cv_glm(d, fit); table(d.am, d.cyl)
boot(d.mpg, lambda x, rows: mean(x[rows]), 5); roc(logit); confusion_matrix(logit); setx(fit)
sim(fit, setx(fit)); summary(sim(fit, setx(fit))); sim_ame(fit, "wt"); formula(fit); fit.call
fit.family; fit.terms; fit.qr; data(); contrasts(factor(d.cyl))
"""


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    config = Config(HistoryManager={"enabled": False})
    folder = str(tmp_path_factory.mktemp("ipython"))
    shell = InteractiveShell.instance(config=config, ipython_dir=folder)
    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.run_cell(SETUP).raise_error()
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("code", re.split(r"; |\n", RESULTS.strip()))
def test_a_result_displays_as_its_printout_and_nothing_else(shell, code, capsys):
    result = shell.ev(code)
    bundle, _ = shell.display_formatter.format(result)
    assert list(bundle) == ["text/plain"]
    assert bundle["text/plain"].splitlines() == repr(result).splitlines()
    assert " object at 0x" not in repr(result)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("use_jedi", [True, False])
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("fit.", {"summary", "coefficients", "fitted_values", "cooks_distance"}),
        ("logit.nu", {"null_deviance"}),
        ("shrunk.", {"lambda_", "predict"}),
        ("brief.r", {"r_squared", "residuals"}),
        ("path.", {"lambda_", "select"}),
    ],
)
def test_completion_finds_verbs_and_components(shell, use_jedi, typed, offered, capsys):
    shell.Completer.use_jedi = use_jedi
    with provisionalcompleter():
        found = shell.Completer.completions(typed, len(typed))
        assert offered <= {completion.text.rpartition(".")[2] for completion in found}
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("use_jedi", [True, False])
def test_completion_computes_no_component(shell, use_jedi, monkeypatch):
    computed = []
    kind = type(shell.ev("fit"))
    monkeypatch.setattr(kind, "effects", type(kind.effects)(computed.append))
    shell.Completer.use_jedi = use_jedi
    with provisionalcompleter():
        assert list(shell.Completer.completions("fit.e", 5))
    assert not computed


@pytest.mark.parametrize(
    ("habit", "python"),
    [
        ('predict(fit, new, interval="conf")', 'predict(fit, new, interval="confidence")'),
        ("predict(fit, new, se_fit=TRUE)", "predict(fit, new, se_fit=True)"),
        ('fit["coefficients"]', "coef(fit)"),
        ('logit["null.deviance"]', "logit.null_deviance"),
        ('summary(fit)["r.squared"]', "brief.r_squared"),
        ('path["lambda"]', "path.lambda_"),
        ("data.frame(x=[1, 2])", "data_frame(x=[1, 2])"),
    ],
)
def test_a_habit_works(shell, habit, python):
    assert repr(shell.ev(habit)) == repr(shell.ev(python))


@pytest.mark.parametrize(
    ("habit", "advice"),
    [
        ('lm("mpg + wt", d)', "response ~ predictors"),
        ("predict(fit, new=new)", "'newdata'"),
        ("predict(fit, new, se=True)", "'se_fit'"),
        ('predict(fit, new, **{"se.fit": True})', "'se_fit'"),
        ("fit.coeff", "'coefficients'"),
        ("fit.df.residual", "'df_residual'"),
        ("brief.coeff", "'coefficients'"),
        ("brief.r.squared", "'r_squared'"),
        ("brief.adj.r.squared", "'adj_r_squared'"),
        ('brief["r.sq"]', "'r_squared'"),
        ("brief[4]", "names(x)"),
        ('fit.coef["wt"]', "fit.coef()"),
        ("fit.fitted.values", "fit.fitted()"),
        ("fit.resid**2", "fit.resid()"),
        ("mean(fit.resid)", "fit.resid()"),
        ("fit.summary.r_squared", "fit.summary()"),
    ],
)
def test_a_habit_is_told_the_python_spelling(shell, habit, advice):
    with pytest.raises(RStyleError, match=re.escape(advice)):
        shell.ev(habit)


def test_a_verb_without_brackets_says_so_and_is_still_a_method(shell):
    verb = shell.ev("fit.coef")
    assert "fit.coef()" in repr(verb)
    assert pickle.loads(pickle.dumps(verb))().equals(verb())
    assert ">>>" in pydoc.render_doc(verb)


def test_names_lists_components_and_no_verbs(shell):
    listed = set(shell.ev("names(logit)"))
    assert {"coefficients", "df_residual", "call", "iter"} <= listed
    assert not {"summary", "beta", "frame"} & listed


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('lm("mpg ~ wt + wt^2", d)', "For a power"),
        ('lm("mpg ~ log(wt - 2)", d)', "produced NaN"),
        ('fit.update(". ~ log(wt - 2)")', "produced NaN"),
        ('glm("am ~ I(am + wt/9)", binomial, d).confint()', "separation"),
        ("cv_glm(d, fit, K=13)", "K has been set"),
        ("cor(d.mpg, d.mpg * 0)", "is constant"),
        ('cv_glmnet("mpg ~ wt + hp", data=d, nfolds=20)', "grouped=False"),
    ],
)
def test_a_warning_points_at_the_users_line(shell, code, words):
    with pytest.warns(RStyleWarning, match=words) as caught:
        exec(compile(f"\n{code}", "analysis.py", "exec"), shell.user_ns)
    assert {(warning.filename, warning.lineno) for warning in caught} == {("analysis.py", 2)}


def test_a_traceback_has_the_users_lines_and_the_message(shell, capsys):
    shell.run_cell('def model():\n    return lm("mpg ~ wtt", d)\nmodel()')
    *lines, message = capsys.readouterr().out.strip().splitlines()
    assert lines == ["----> 3 model()", '----> 2 return lm("mpg ~ wtt", d)  (in model)', ""]
    assert message.startswith("RStyleError: ") and message.endswith("Did you mean 'wt'?")
