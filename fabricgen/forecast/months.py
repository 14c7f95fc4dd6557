"""Calendar months, each as its first day."""

from calendar import monthrange
from datetime import date


def after(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def between(first: date, last: date) -> int:
    return (last.year - first.year) * 12 + last.month - first.month


def days(month: date) -> int:
    return monthrange(month.year, month.month)[1]


def name(month: date) -> str:
    return f"{month:%Y-%m}"
