"""Fit a model, by default a linear one, and print R's summary of it."""

import argparse
import atexit
import functools
import gc
import inspect
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import rstyle
from rstyle.core.caller import calling_with
from rstyle.core.errors import RStyleError, nearest_or_all, suggestion
from rstyle.datasets.bundled import VALUES, files_in
from rstyle.datasets.catalogue import data
from rstyle.families.names import FAMILIES
from rstyle.inference.coefficients.summary import summary
from rstyle.io.tables import read_any, refuse_options
from rstyle.printing.names import make_name


def _column_class(text: str) -> tuple[str, str]:
    column, _, kind = text.rpartition("=")
    return column, kind


# Each reader argument's flag, and how argparse reads it.
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "sep": (
        "--sep",
        {
            "type": lambda text: text.replace(r"\t", "\t"),
            "help": r"the separator: \t is a tab, '' any white space",
        },
    ),
    "dec": ("--dec", {"help": "the decimal mark"}),
    "thousands": ("--thousands", {"metavar": "MARK", "help": "the mark that groups digits"}),
    "quote": ("--quote", {"help": "the quotation mark, or '' for none"}),
    "encoding": ("--encoding", {"help": "such as cp1250; UTF-8, UTF-16 and cp1252 are found"}),
    "skip": ("--skip", {"type": int, "metavar": "N", "help": "lines to skip above the header"}),
    "nrows": ("--nrows", {"type": int, "metavar": "N", "help": "the most rows to read"}),
    "header": (
        "--header",
        {
            "action": argparse.BooleanOptionalAction,
            "help": "without one, the columns are V1, V2, ...",
        },
    ),
    "na_strings": (
        "--na-strings",
        {
            "nargs": "+",
            "action": "extend",
            "metavar": "TEXT",
            "help": "what marks a missing value (default: NA)",
        },
    ),
    "row_names": (
        "--row-names",
        {
            "type": lambda text: int(text) if text.isdecimal() else text,
            "metavar": "COLUMN",
            "help": "the name or number of the column of row names",
        },
    ),
    "colClasses": (
        "--col-classes",
        {
            "nargs": "+",
            "action": "extend",
            "type": _column_class,
            "metavar": "COLUMN=CLASS",
            "help": "such as zip=factor",
        },
    ),
    "sheet": ("--sheet", {"help": "the name or number of the Excel sheet (default: the first)"}),
    "range": ("--range", {"metavar": "CELLS", "help": "the cells of the sheet, such as B3:F40"}),
    "catalog_file": ("--catalog-file", {"metavar": "FILE", "help": "SAS's file of value labels"}),
    "convert_dates": (
        "--convert-dates",
        {"action": argparse.BooleanOptionalAction, "help": "of Stata, SPSS and SAS"},
    ),
    "convert_factors": (
        "--convert-factors",
        {"action": argparse.BooleanOptionalAction, "help": "value labels make factors"},
    ),
}
_ARGUMENT = re.compile(
    rf"""\b({"|".join(_FLAGS)})=(?!=)(True|False|\[.*?\](?=\.(?: |$))|\{{.*?\}}|(?=['"\d]))?"""
)

_FAMILIES = [*FAMILIES, "negative.binomial"]
_FAMILY = re.compile(r"([^()]+?)(?:\((?:link=)?([^()]*)\))?")


# The fitters that need only a formula and data.
_WITHOUT_SUMMARY = ("glmnet", "cv_glmnet", "lm_ridge")
_MODELS = [
    *("lm", "aov", "manova", "glm", "glm_nb", "polr", "multinom", "rlm", "rq", "zeroinfl"),
    *("hurdle", "tobit", "lmer", "glmer", "gls", "feols", "fepois", "ivreg", "plm", "nls", "loess"),
    *("smooth_spline", "regsubsets", "ridge", "lasso", *_WITHOUT_SUMMARY, "pcr", "plsr", "prcomp"),
]
_ADVISED_FITTER = re.compile(rf"\b([Uu]se) ({'|'.join(_MODELS)})\(\)(?=[,.])")


def _model(text: str | None, family: str | None) -> str:
    name = text.replace(".", "_").casefold() if text else "glm" if family else "lm"
    if name in ("logit", "logistic", "probit"):
        link = name.replace("logistic", "logit")
        raise RStyleError(f'For a {link}, write --family "binomial({link})" in place of --model.')
    if name not in _MODELS:
        # The nearest name is often another model: gam is one letter from glm.
        raise RStyleError(f"--model names no fitter in '{text}'. There are {', '.join(_MODELS)}.")
    return name


def _fitter(name: str, family: str | None) -> Callable[..., Any]:
    if family is None:
        if name == "glmer":
            raise RStyleError("--model glmer needs --family binomial or --family poisson.")
        return getattr(rstyle, name)
    if name not in ("glm", "glmer"):
        raise RStyleError(f"--family goes with --model glm or glmer, and not with {name}.")
    return _with_family(name, family)


def _with_family(model: str, text: str) -> Callable[..., Any]:
    """From a family as R writes it, such as binomial(link = "probit"), with or without quotes."""
    written = _FAMILY.fullmatch(re.sub(r"""[\s'"]""", "", text))
    name, link = written.groups() if written else (text, None)
    name = re.sub("[._-]", "", name).casefold()
    known = {family.replace(".", "").casefold(): family for family in _FAMILIES}
    if name in ("negativebinomial", "negbin", "nb"):
        if model != "glm":
            raise RStyleError(f"--model {model} has no negative binomial family.")
        return functools.partial(rstyle.glm_nb, link=link or "log")
    if name not in known:
        hint = nearest_or_all(name, _FAMILIES)
        raise RStyleError(f"--family names no family in '{text}'.{hint}")
    family = FAMILIES[known[name]]
    return functools.partial(getattr(rstyle, model), family=family(link=link) if link else family)


_IMAGES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")


def _image(path: str) -> str:
    if not path.lower().endswith(_IMAGES):
        raise argparse.ArgumentTypeError(f"the file's name must end in one of {', '.join(_IMAGES)}")
    return path


def _save_diagnostics(fit: Any, path: str) -> None:
    from matplotlib import pyplot

    pyplot.switch_backend("agg")  # it needs no display
    rstyle.plot(fit)
    figure = pyplot.gcf()
    try:
        figure.savefig(path, dpi=200)
    except OSError as error:
        raise RStyleError(f"Cannot write '{path}': {error.strerror}.") from None
    finally:
        pyplot.close(figure)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"rstyle: error: {message}. See rstyle --help.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rstyle",
        description=__doc__,
        argument_default=argparse.SUPPRESS,
        epilog=f"Bundled datasets: {', '.join(sorted(files_in(VALUES), key=str.casefold))}.",
    )
    parser.add_argument("formula", metavar="FORMULA", help='in quotes, such as "mpg ~ wt + hp"')
    parser.add_argument(
        "source",
        metavar="DATA",
        help="a bundled name, or the path or URL of a text, Excel, Stata, SPSS, SAS, R, Parquet "
        "or Feather file",
    )
    parser.add_argument("--model", metavar="FITTER", help=f"one of {', '.join(_MODELS)}")
    parser.add_argument(
        "--family",
        help=f'of a glm or glmer: {", ".join(_FAMILIES)}; with any link, as in "binomial(probit)"',
    )
    parser.add_argument(
        "--plot",
        dest="image",
        type=_image,
        metavar="FILE",
        help="save the plot of the fit, as in fit.png, fit.pdf or fit.svg",
    )
    parser.add_argument(
        "--seed", type=int, metavar="N", help="as R's set.seed, to repeat cross-validation's folds"
    )
    reading = parser.add_argument_group("reading files")
    for name, (flag, settings) in _FLAGS.items():
        reading.add_argument(flag, dest=name, **settings)
    return parser


def _table(source: str, flags: dict[str, Any]) -> Any:
    if os.path.isfile(source) or not source.isidentifier():
        if "colClasses" in flags:
            flags["colClasses"] = dict(flags["colClasses"])
        return read_any(source, **flags)
    if source not in (frames := files_in(VALUES)):
        hint = suggestion(source, frames) or " --help lists the datasets."
        raise RStyleError(f"'{source}' is neither a file nor a bundled data frame.{hint}")
    refuse_options(flags, "a bundled dataset")
    return data(source)


def _summary(
    formula: str,
    source: str,
    model: str | None = None,
    family: str | None = None,
    image: str | None = None,
    seed: int | None = None,
    **flags: Any,
) -> str:
    model = _model(model, family)
    fitter = _fitter(model, family)
    table = _table(source, flags)
    name = make_name(Path(source).name.partition(".")[0])
    if seed is not None:
        rstyle.set_seed(seed)
    with calling_with({name: table}):
        try:
            fit: Any = fitter(formula, data=table)
        except RStyleError as error:
            raise _noting_python(error, model, formula) from None
        if image is not None:
            _save_diagnostics(fit, image)
        return str(fit if model in _WITHOUT_SUMMARY else summary(fit))


def _noting_python(error: RStyleError, model: str, formula: str) -> RStyleError:
    """The way out may be an argument of the fitter's that has no flag."""
    for name in inspect.signature(getattr(rstyle, model)).parameters:
        advice = re.compile(rf"(?<!no )\b{name}=(?!=)")
        has_flag = name in ("formula", "data", "family")
        if not has_flag and advice.search(str(error)) and not advice.search(formula):
            return RStyleError(f"{error} There is no flag for {name}=: call {model}() in Python.")
    return error


def _as_flag(argument: re.Match[str]) -> str:
    flag, value = _FLAGS[argument[1]][0], argument[2]
    if value in (None, "True", "False"):
        return flag.replace("--", "--no-") if value == "False" else flag
    return f"{flag} " + value.strip("[]{}").replace("', '", "' '").replace("': '", "=")


def _tell(kind: str, message: object) -> None:
    """One line on standard error, with fitters and the reader's arguments spelt as flags."""
    text = re.sub(r"\n *\^+ *$", "", str(message), flags=re.MULTILINE)  # a caret needs its own line
    text = _ADVISED_FITTER.sub(r"\1 --model \2", text)
    line = " ".join(_ARGUMENT.sub(_as_flag, text).split())
    print(f"rstyle: {kind}: {line}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    atexit.register(gc.freeze)  # or Python spends a tenth of a short run collecting as it exits
    arguments = vars(_parser().parse_args(argv))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where, **more: _tell("warning", message)
            print(_summary(**arguments), flush=True)
    except RStyleError as error:
        _tell("error", error)
        return 1
    except OSError as error:
        # Python flushes once more as it exits, so send that nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            _tell("error", f"Cannot write the summary: {error.strerror}.")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
