"""Record R's answers into case files: python tests/record.py [FILE...] (all, by default)."""

import json
import math
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent
CASES = TESTS / "cases"
FRAME_FILES = {
    path.stem: path
    for folder in (TESTS.parent / "rstyle/datasets/values", CASES / "data")
    for path in folder.glob("*.json")
}
DEFAULT_TOLERANCE = 1e-7
RECORDED_KEYS = ("prints", "rows", "columns", "shape", "values")


def record(path: Path) -> bool:
    """Rewrite the file's answers and nothing else. Returns whether R ran every case."""
    text = path.read_text(encoding="utf-8")
    cases = tomllib.loads(text)["case"]
    answers = ask_r(cases)
    pieces, position = [], -1
    for key, source in entries(text):
        position += key == "case"
        answer = answers[position]
        if key not in RECORDED_KEYS or not answer or "error" in answer:
            pieces.append(source)
        elif key in ("prints", "values"):
            pieces.append(as_toml(answer, cases[position].get("tolerance", DEFAULT_TOLERANCE)))
    path.write_text("".join(pieces), encoding="utf-8", newline="\n")

    failed = [(c["name"], a["error"]) for c, a in zip(cases, answers, strict=True) if "error" in a]
    for name, error in failed:
        print(f"{path.name}: {name}: R failed: {error}", file=sys.stderr)
    print(f"{path.name}: recorded {sum(map(bool, answers)) - len(failed)} of {len(cases)} cases")
    return not failed


def ask_r(cases: list[dict]) -> list[dict]:
    """R's answer to each case; an empty one where there is nothing to record."""
    job = {
        "frames": {name: str(path) for name, path in FRAME_FILES.items()},
        "cases": [
            {"code": None if "refuses" in case else case.get("r"), "prints": "prints" in case}
            for case in cases
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        subprocess.run(["Rscript", "--vanilla", TESTS / "record.R"], cwd=folder, check=True)
        return json.loads(Path(folder, "answers.json").read_bytes())


def entries(text: str) -> Iterator[tuple[str | None, str]]:
    """Each TOML statement's key (None for a comment or a blank line) and its source."""
    source = ""
    for line in text.removesuffix("\n").split("\n"):
        source += line + "\n"
        try:
            parsed = tomllib.loads(source)
        except tomllib.TOMLDecodeError:
            continue  # a value that runs on to the next line
        yield next(iter(parsed), None), source
        source = ""


def as_toml(answer: dict, tolerance: float) -> str:
    if "prints" in answer:
        text = "\n".join(line.rstrip() for line in answer["prints"]).strip("\n")
        quoted = json.dumps(text, ensure_ascii=False) if "'''" in text else f"'''\n{text}\n'''"
        return f"prints = {quoted}\n"
    lines = [
        f"{key} = {json.dumps(answer[key], ensure_ascii=False)}\n"
        for key in RECORDED_KEYS
        if key in answer
    ]
    if "numbers" in answer:
        # Three digits beyond the tolerance keep rounding out of the comparison.
        digits = 3 + math.ceil(-math.log10(max(tolerance, 1e-14)))
        numbers = (f"{float(number):.{digits}g}" for number in answer["numbers"])
        lines.append(f"values = [{', '.join(numbers)}]\n")
    return "".join(lines)


if __name__ == "__main__":
    paths = [Path(name) for name in sys.argv[1:]] or sorted(CASES.glob("*.toml"))
    sys.exit(sum(not record(path) for path in paths) > 0)
