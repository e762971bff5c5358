"""One piece of code in both languages."""

import re

from .verbs import value


def spelt(code: str) -> tuple[str, str]:
    """R's and Python's, from R's with <> around what Python quotes, such as a formula."""
    r = re.sub(r"<(?!-)(.*?)>", r"\1", code)
    python = value(re.sub(r"<(?!-)(.*?)>", r'"\1"', code)).python
    return r, re.sub(r"\blambda\b", "lambda_", python.replace("<-", "="))
