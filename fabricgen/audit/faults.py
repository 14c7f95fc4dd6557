"""What is wrong with an input, and where. It needs no extra, so that sacct's output is read without one."""

from typing import Any

Data = dict[str, Any]


class Fault(Exception):
    """The evidence does not hold, or an input is not what it should be."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message, self.file, self.line = message, file, line

    def at(self, file: object, line: int | None = None) -> "Fault":
        return self if self.file else Fault(self.message, str(file), line or self.line)

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else None]))
        return f"{place}: {self.message}" if place else self.message
