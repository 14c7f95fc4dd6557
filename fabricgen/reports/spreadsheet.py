"""A cell of CSV, in which a user's text stays text."""

import re
from decimal import Decimal

from fabricgen.diagnostics import printable

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_AFTER_A_BREAK = re.compile(r"(?<=[;\t\r\n])(?=[\" ]*[=+\-@])")
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def cell(value: str | Decimal | None) -> str:
    """An apostrophe keeps a spreadsheet from running text: also where one that splits at semicolons starts a cell."""
    if isinstance(value, Decimal):
        return f"{value:f}"
    text = _UNSEEN.sub(lambda found: printable(found[0]), value or "")
    return "'" * bool(_FORMULA.match(text)) + _AFTER_A_BREAK.sub("'", text)
