"""Cells of the tables that commands write."""

import re

_FORMULA = re.compile(r"\s*[=+@\uff1d\uff0b\uff0d\uff20-].", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


def cell(text: str) -> str:
    """Text that a spreadsheet shows as text, also one that splits at semicolons or tabs."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[,;"\t\r\n]', text) else text
