"""A sample of results with all their evidence, on which pytest tests the judging without R."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from .answers import Answer, Numbers, Refusal, Text
from .judge import AGREES, DEPARTS, ROUNDING, Result
from .trial import Step

FILE = Path(__file__).with_name("recorded.jsonl")
_LONGEST_LINE = 6000
_MOST = {AGREES: 1, DEPARTS: 3, ROUNDING: 1}  # of each question, or of each departure


def write(results: Iterable[Result]) -> None:
    lines, taken = [], Counter()
    for result in results:
        verdict = result.verdict
        kind = verdict, result.expected.departures[-1:] if verdict == DEPARTS else result.step.name
        if taken[kind] == _MOST[verdict]:
            continue
        answers = [result.ours, result.theirs, result.amended, *result.nudged]
        texts = [json.dumps(_fields(answer), ensure_ascii=False) for answer in answers]
        distinct = list(dict.fromkeys(texts))
        heading = json.dumps([verdict, result.step.name, list(map(distinct.index, texts))])
        if len(line := f"[{', '.join([heading, *distinct])}]\n") <= _LONGEST_LINE:
            lines.append(line)
            taken[kind] += 1
    FILE.write_text("".join(lines), encoding="utf-8")


def read() -> list[tuple[str, Result]]:
    """Each result, with its verdict when it was recorded."""
    results = []
    for line in FILE.read_text(encoding="utf-8").splitlines():
        (verdict, name, order), *distinct = json.loads(line)
        ours, theirs, amended, *nudged = (_answer(distinct[i]) for i in order)
        results.append((verdict, Result(Step(name, "", ""), ours, theirs, amended, tuple(nudged))))
    return results


def _fields(answer: Answer | None) -> dict | None:
    if answer is None:
        return None
    fields = asdict(answer)
    if isinstance(answer, Numbers):
        fields |= {"values": answer.values.ravel().tolist(), "shape": answer.values.shape}
    return fields


def _answer(fields: dict | None) -> Answer | None:
    if fields is None:
        return None
    fields = {name: tuple(it) if isinstance(it, list) else it for name, it in fields.items()}
    if "values" in fields:
        return Numbers(np.reshape(fields.pop("values"), fields.pop("shape")), **fields)
    return Text(**fields) if "lines" in fields else Refusal(**fields)
