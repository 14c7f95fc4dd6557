"""What a node says of its GPUs and links. `None` means unknown: it is never zero, and never a guess."""

import json
from collections import Counter
from datetime import UTC
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from fabricgen.diagnostics import dotted, printable, quoted

VERSION = 1
MOST_GPUS = 256

Count = Annotated[int, Field(ge=0, lt=2**64)]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Label = Annotated[str, Field(min_length=1, max_length=253), AfterValidator(printable)]
Sentence = Annotated[str, AfterValidator(lambda text: printable(text)[:500])]
Vendor = Literal["nvidia", "amd"]


class BadReport(ValueError):
    """Its text names the key at fault. `line` is that of the file, where known."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def _in_utc(time: Any) -> Any:
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise ValueError("the date is out of range") from None


class Part(BaseModel):
    # Unknown keys are ignored, so that an agent may be newer than the daemon that it reports to.
    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False, defer_build=True)


class MigInstance(Part):
    """One GPU instance, however many compute instances it is split into."""

    profile: Label | None = None
    memory_bytes: Count | None = None
    multiprocessors: Count | None = None
    uuid: Label | None = None


class Mig(Part):
    enabled: bool | None = None
    pending: bool | None = None
    """The mode after the next reset."""
    instances: tuple[MigInstance, ...] | None = None

    @property
    def layout(self) -> dict[str, int] | None:
        """Instances by profile, as a pool's `mig` gives them; None unless each one's profile is known."""
        if self.instances is None:
            return None
        profiles = [one.profile for one in self.instances if one.profile]
        return dict(sorted(Counter(profiles).items())) if len(profiles) == len(self.instances) else None


class NvLink(Part):
    """NVLink, or AMD's XGMI."""

    links: Count | None = None
    active: Count | None = None
    errors: Count | None = None


class Pcie(Part):
    """An idle GPU lowers its generation to save power, so only a narrow `width` is a fault."""

    generation: Count | None = None
    max_generation: Count | None = None
    width: Count | None = None
    max_width: Count | None = None
    replays: Count | None = None


class Power(Part):
    draw_watts: Amount | None = None
    cap_watts: Amount | None = None
    default_cap_watts: Amount | None = None


class Temperature(Part):
    gpu_celsius: float | None = None
    memory_celsius: float | None = None
    slowdown_celsius: float | None = None


class Ecc(Part):
    """`corrected` and `uncorrected` count since the driver was loaded."""

    enabled: bool | None = None
    corrected: Count | None = None
    uncorrected: Count | None = None
    lifetime_corrected: Count | None = None
    lifetime_uncorrected: Count | None = None


class Repairs(Part):
    """Memory taken out of use: pages before Ampere and on AMD, rows since."""

    retired_pages: Count | None = None
    remapped_rows: Count | None = None
    pending: bool | None = None
    """A repair waits for the next reset."""
    failed: bool | None = None


class Gpu(Part):
    index: Count
    vendor: Vendor
    lost: bool = False
    """It is known to be there, and does not answer."""
    uuid: Label | None = None
    serial: Label | None = None
    bus_id: Label | None = None
    model: Label | None = None
    """As the driver names it, such as `NVIDIA A100-SXM4-80GB`."""
    memory_bytes: Count | None = None
    memory_used_bytes: Count | None = None
    utilization: Share | None = None
    firmware: dict[Label, Label] = {}
    """Versions by part: `vbios`, NVIDIA's `inforom` and `gsp`, and those that amd-smi lists."""
    mig: Mig = Mig()
    partition: Label | None = None
    """AMD's compute mode, such as `spx` or `cpx`."""
    nvlink: NvLink = NvLink()
    pcie: Pcie = Pcie()
    power: Power = Power()
    temperature: Temperature = Temperature()
    throttling: tuple[Label, ...] | None = None
    """Why the clocks are held down, in NVML's words, such as `sw_power_cap`. Being idle is not listed."""
    ecc: Ecc = Ecc()
    repairs: Repairs = Repairs()
    reset_required: bool | None = None


class Probe(Part):
    """Round trips over one link of the spec. `rtt_ms` is their median, and None if none came back."""

    target: Label | None = None
    method: Label | None = None
    sent: Count | None = None
    rtt_ms: Amount | None = None
    loss: Share | None = None


class Problem(Part):
    """Something that could not be read.

    `kind` is `no_driver`, `timeout`, `lost`, `unsupported`, `denied`, `incomplete`, `probe` or `error`.
    """

    kind: Label
    message: Sentence
    gpu: Count | None = None


class Report(Part):
    version: Literal[1] = 1
    node: Label | None = None
    """None for a vendor's saved output, which does not name its node."""
    cluster: Label | None = None
    time: Annotated[AwareDatetime, AfterValidator(_in_utc)] | None = None
    """None for a vendor's saved output, whose time has no zone."""
    source: Label
    """`nvml`, `nvidia-smi`, `amd-smi`, or `none` if no driver answered."""
    driver: Label | None = None
    runtime: Label | None = None
    """The version of CUDA that the driver supports, or of ROCm."""
    attached: Count | None = None
    """How many GPUs the node is known to have, which may be more than are listed."""
    gpus: Annotated[tuple[Gpu, ...], Field(max_length=MOST_GPUS)] = ()
    links: dict[Label, Probe] = {}
    problems: tuple[Problem, ...] = ()

    def to_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_data(cls, data: Any) -> "Report":
        """Raises `BadReport`."""
        if not isinstance(data, dict) or "version" not in data:
            raise BadReport("a report is a JSON object with a `version`")
        if type(data["version"]) is not int or data["version"] != VERSION:
            raise BadReport(f"the report has version {quoted(data['version'])}, and this fabricgen reads {VERSION}")
        try:
            report = cls.model_validate(data)
        except ValidationError as error:
            raise BadReport(explain(error)) from None
        if len({gpu.index for gpu in report.gpus}) < len(report.gpus):
            raise BadReport("`gpus`: two have the same `index`")
        return report

    @classmethod
    def from_json(cls, text: str | bytes) -> "Report":
        """Raises `BadReport`."""
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise BadReport(f"the report is not JSON: {error}") from None
        return cls.from_data(data)


def explain(error: ValidationError) -> str:
    first = error.errors()[0]
    return printable(f"{quoted(dotted(first['loc']))}: {first['msg'][0].lower()}{first['msg'][1:]}")
