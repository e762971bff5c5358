"""A test of a refusal or a warning names the one that it expects."""

import ast
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
PYTHONS_OWN = {"KeyboardInterrupt", "ZeroDivisionError"}  # raised by a test, to see what follows


def is_blanket(call):
    name = ast.unparse(call.func).rpartition(".")[2]
    arguments = [ast.unparse(each).strip("'") for each in call.args]
    named = {each.arg: ast.unparse(each.value).strip("'") for each in call.keywords}
    if name in ("raises", "warns"):
        words = named.get("match")
        return words in (None, "", "None", ".", ".*") and not PYTHONS_OWN & set(arguments)
    if name == "simplefilter":
        return arguments[:1] == ["ignore"]
    if name == "catch_warnings":
        return named.get("action") == "ignore"
    if name == "filterwarnings":
        action, message, *_ = [*":".join(arguments).split(":"), ""]
        return action != "error" and not (message or named.get("message"))
    return False


def blankets_in(code):
    calls = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call))
    return [ast.unparse(call) for call in calls if is_blanket(call)]


@pytest.mark.parametrize("path", sorted(TESTS.rglob("test_*.py")), ids=lambda path: path.name)
def test_no_test_takes_any_refusal_or_warning(path):
    assert not blankets_in(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "code",
    [
        "pytest.raises(RStyleError)",
        "pytest.warns(RStyleWarning, match='')",
        "warnings.simplefilter('ignore', RStyleWarning)",
        "warnings.filterwarnings('ignore', category=RStyleWarning)",
        "warnings.catch_warnings(action='ignore')",
        "pytest.mark.filterwarnings('ignore::rstyle.RStyleWarning')",
    ],
)
def test_each_kind_of_blanket_is_found(code):
    assert blankets_in(code) == [code]
