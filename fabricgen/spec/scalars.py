"""The scalar types of the schema. Each is read from text, written back, and described to editors."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from importlib import resources
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from fabricgen.diagnostics import closest, quoted
from fabricgen.spec import hostlist, units
from fabricgen.spec.dates import day, instant
from fabricgen.spec.tree import Blank
from fabricgen.spec.units import Invalid


def describe(value: object) -> str:
    """What a user wrote, for a message that says what was expected instead."""
    if isinstance(value, Blank):
        return "nothing"
    return "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else quoted(value)


class Scalar:
    """Annotation that gives a type its reader, its writer and its JSON Schema."""

    def __init__(
        self,
        noun: str,
        read: Callable[[str], Any],
        schema: dict[str, Any],
        write: Callable[[Any], Any] = lambda value: value,
        blank: Any = ...,
    ) -> None:
        self.noun, self.read, self._schema, self._write, self._blank = noun, read, schema, write, blank

    def _validate(self, value: object) -> Any:
        if type(value) is str:
            return self.read(value)
        if isinstance(value, str | int | float):
            return self.read(str(value))
        if self._blank is not ... and (value is None or isinstance(value, Blank)):
            return self._blank
        fix = "give it a value or remove it" if isinstance(value, Blank) else "write one value; quote `[` and `{`"
        raise Invalid(f"expected {self.noun}, found {describe(value)}", fix)

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        write = core_schema.plain_serializer_function_ser_schema(self._write)
        return core_schema.no_info_plain_validator_function(self._validate, serialization=write)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"title": self.noun, **self._schema}


def _text(text: str) -> str:
    if not text.strip():
        raise Invalid("this text is empty", "give it a value or remove it")
    return text


def _flag(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise Invalid(f"{quoted(text)} is neither true nor false", "write `true` or `false`")
    return word in ("true", "yes", "on")


_SIGNED = re.compile(f"[+-]?{units.NUMBER}")


@lru_cache(4096)
def _decimal(text: str, low: float, high: float, whole: bool) -> Decimal:
    noun = "a whole number" if whole else "a number"
    text = text.strip()
    if len(text) > 40 or not _SIGNED.fullmatch(text):
        raise Invalid(f"{quoted(text)} is not {noun}", "write digits alone" + ("" if whole else ", as in `1.25`"))
    if "," in text and not whole and "." not in text:
        raise Invalid(f"{quoted(text)} is ambiguous", "leave the comma out, or write a point for decimals")
    value = Decimal(units.digits(text))
    if whole and value != value.to_integral_value():
        raise Invalid(f"{quoted(text)} is not {noun}", "round it")
    if not low <= float(value) <= high:
        bound = f"the least is {low:,}" if float(value) < low else f"the most is {high:,}"
        raise Invalid(f"{quoted(text)} is out of range: {bound}", f"write {noun} from {low:,} to {high:,}")
    return value


def _bounds(kind: str, low: float, high: float) -> dict[str, Any]:
    return {"type": [kind, "string"], "minimum": low, "maximum": high, "pattern": f"^{_SIGNED.pattern}$"}


def whole(low: int, high: int = 10**9) -> Scalar:
    return Scalar("a whole number", lambda text: int(_decimal(text, low, high, True)), _bounds("integer", low, high))


def real(low: float, high: float) -> Scalar:
    return Scalar("a number", lambda text: float(_decimal(text, low, high, False)), _bounds("number", low, high))


def _quantity(kind: units.Kind, cast: Callable[[Any], float], zero: bool = False, most: float = 1e24) -> Scalar:
    @lru_cache(4096)
    def read(text: str) -> float:
        value = cast(kind.parse(text))
        if value == 0 and not zero:
            raise Invalid(f"{kind.noun} must be more than zero here", f"write it as in `{kind.example}`")
        if value > most:
            raise Invalid(f"{quoted(text)} is too large", f"the most is {kind.format(most)}")
        return value

    bare = "" in kind.units
    term = rf"({units.NUMBER}\s*[^\s0-9.,+-]{'*' if bare else '+'}\s*)"
    schema = {
        "type": ["string", "integer"] if bare else "string",
        "pattern": f"^({term}+|{units.CLOCK}|{units.ISO_PERIOD})$" if kind.compound else f"^{term}$",
        "examples": [kind.example],
    }
    return Scalar(kind.noun, read, schema, lru_cache(4096)(kind.format))


@cache
def countries() -> dict[str, str]:
    """ISO 3166-1 codes and their names, from the time zone database."""
    table = resources.files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text("utf-8")
    return dict(line.split("\t", 1) for line in table.splitlines() if line and not line.startswith("#"))


_COUNTRY_SLIPS = {"UK": "GB", "United Kingdom": "GB", "USA": "US", "UAE": "AE", "EL": "GR", "South Korea": "KR"}


def _country(text: str) -> str:
    code = text.strip().upper()
    if code in countries():
        return code
    names = {name: key for key, name in countries().items()} | _COUNTRY_SLIPS
    near = names.get(code) or (names.get(closest(text, names) or "") if len(code) > 3 else None)
    help = f"did you mean `{near}`, for {countries()[near]}?" if near else "use its ISO 3166 code, such as `DE`"
    raise Invalid(f"{quoted(text)} is not a country code", help)


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in resources.files("tzdata").joinpath("zones").read_text("utf-8").split()}


def _time_zone(text: str) -> str:
    if name := _time_zones().get(text.strip().lower()):
        return name
    near = closest(text, _time_zones().values())
    help = f"did you mean `{near}`?" if near else "use an IANA name, such as `Europe/Berlin`"
    raise Invalid(f"{quoted(text)} is not a time zone", help)


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text.strip()):
        raise Invalid(f"{quoted(text)} is not a currency code", "use three letters from ISO 4217, such as `EUR`")
    return text.strip().upper()


Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def _cidr(text: str) -> Network:
    try:
        given = ipaddress.ip_interface(text.strip())
    except ValueError:
        raise Invalid(f"{quoted(text)} is not an address range", "write it as in `10.20.0.0/16`") from None
    if "/" not in text:
        raise Invalid(f"{quoted(text)} has no prefix length", "write it as in `10.20.0.0/16`")
    if given.ip != given.network.network_address:
        raise Invalid(
            f"{quoted(text)} does not start at the first address of its range", f"did you mean `{given.network}`?"
        )
    return given.network


def _address(text: str) -> str:
    text = text.strip().lower()
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        if len(text) > 253 or not re.fullmatch(r"([a-z0-9][a-z0-9-]*\.)*[a-z][a-z0-9-]*", text):
            raise Invalid(f"{quoted(text)} is not an IP address or host name", "write it as in `192.0.2.10`") from None
    return text


def image_name(example: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(r"[a-zA-Z0-9\[][\w.:/@\[\]-]*", text, re.ASCII):
            raise Invalid(f"{quoted(text)} does not name an image", f"write it as in `{example}`")
        return text

    return read


_HOURS = r"([01]?[0-9]|2[0-4]):([0-5][0-9])\s?(?:[-\u2013\u2014]|to)\s?([01]?[0-9]|2[0-4]):([0-5][0-9])"


def _hours(text: str) -> tuple[int, int]:
    if match := re.fullmatch(_HOURS, text.strip()):
        start, end = (int(match[1]) * 60 + int(match[2])) % 1440, (int(match[3]) * 60 + int(match[4])) % 1440
        if start != end:
            return start, end
    raise Invalid(f"{quoted(text)} is not a part of the day", "write two different times, as in `22:00-06:00`")


def _write_hours(minutes: tuple[int, int]) -> str:
    return "-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in minutes)


# Editors and other YAML readers see `1.10` as a number and `NO` as false, and some see a date as no JSON type at all.
_ANY_TEXT = {"type": ["string", "number", "boolean"]}
_STRING = {"type": "string"}
_TEXT_OR_NULL = {"type": ["string", "number", "boolean", "null"]}
_FLAG = {"anyOf": [{"type": "boolean"}, {"type": "string", "pattern": "^(true|false|yes|no|on|off|True|False)$"}]}
_COUNTRY = {"anyOf": [{"type": "string", "pattern": "^[A-Za-z]{2}$"}, {"const": False}]}
_DATE = {"not": {"type": ["object", "array", "boolean", "null"]}}

Text = Annotated[str, Scalar("text", _text, _ANY_TEXT)]
AnyText = Annotated[str, Scalar("text", str, _TEXT_OR_NULL, blank="")]
Flag = Annotated[bool, Scalar("true or false", _flag, _FLAG)]
Natural = Annotated[int, whole(0)]
Positive = Annotated[int, whole(1)]
Money = Annotated[
    Decimal,
    Scalar(
        "an amount of money",
        lambda text: _decimal(text, 0, 10**15, False),
        _bounds("number", 0, 10**15),
        lambda amount: f"{amount.normalize():f}",
    ),
]
Bytes = Annotated[int, _quantity(units.SIZE, round)]
BitsPerSecond = Annotated[int, _quantity(units.BANDWIDTH, round)]
Seconds = Annotated[float, _quantity(units.DURATION, float, most=36500 * 86400)]
Watts = Annotated[float, _quantity(units.POWER, float)]
Celsius = Annotated[float, _quantity(units.TEMPERATURE, float, most=70)]
Share = Annotated[float, _quantity(units.SHARE, float, zero=True, most=1)]
Margin = Annotated[float, _quantity(units.SHARE, float, zero=True, most=100)]
"""A percentage that may pass 100."""
Count = Annotated[int, _quantity(units.COUNT, round)]
Country = Annotated[str, Scalar("a country code", _country, _COUNTRY)]
Currency = Annotated[str, Scalar("a currency code", _currency, {**_STRING, "pattern": "^[A-Za-z]{3}$"})]
TimeZone = Annotated[str, Scalar("a time zone", _time_zone, _STRING)]
Date = Annotated[date, Scalar("a date", day, _DATE, date.isoformat)]
Instant = Annotated[datetime, Scalar("a time", instant, _DATE, datetime.isoformat)]
Cidr = Annotated[Network, Scalar("an address range", _cidr, {**_STRING, "pattern": "^[0-9a-fA-F:.]+/[0-9.]+$"}, str)]
Address = Annotated[str, Scalar("an address", _address, _STRING)]
Hours = Annotated[
    tuple[int, int], Scalar("a part of the day", _hours, {**_STRING, "pattern": f"^{_HOURS}$"}, _write_hours)
]
"""Start and end, in minutes after local midnight."""
Hosts = Annotated[tuple[str, ...], Scalar("a host list", hostlist.expand, _STRING, hostlist.compress)]
