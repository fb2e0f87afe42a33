"""Keeps text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*[=+\-@]")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text
