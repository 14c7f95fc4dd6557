"""Makes the NVML calls, as a program of its own, and prints a line of JSON before and after each.

A call into a sick GPU may hang or crash its process, and an open handle would block a reset, a change of MIG layout or
a new driver. So each report has a fresh process, and `nvml.py` keeps what it printed. Its arguments are the indices of
the GPUs to leave alone. It imports nothing of fabricgen's, and so starts quickly.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

_FIELD_TYPES = ("dVal", "uiVal", "ulVal", "ullVal", "sllVal", "siVal", "usVal")
"""The members of `nvmlValue_t`, in the order of `nvmlValueType_t`."""
_MEMORY_TEMPERATURE, _RECOVERY_ACTION = 82, 230
"""`NVML_FI_DEV_*`. Older bindings have no name for the second."""


def _say(**line: Any) -> None:
    print(json.dumps(line, default=lambda raw: raw.decode("utf-8", "replace")), flush=True)


class Worker:
    def __init__(self, nvml: Any) -> None:
        self.nvml = nvml
        self.gpu: int | None = None
        self.lost = False

    def ask(self, name: str, call: Callable[..., Any], *arguments: Any) -> Any:
        if self.lost:
            return None
        _say(gpu=self.gpu, name=name)
        try:
            value = call(*arguments)
        except self.nvml.NVMLError as error:
            self.lost = error.value == self.nvml.NVML_ERROR_GPU_IS_LOST
            _say(gpu=self.gpu, name=name, error=error.value, text=self.describe(error))
            return None
        except UnicodeDecodeError:
            _say(gpu=self.gpu, name=name, error=self.nvml.NVML_ERROR_UNKNOWN, text="the answer is not text")
            return None
        _say(gpu=self.gpu, name=name, value=True if name in ("start", "handle") else value)
        return True if name == "start" else value

    def describe(self, error: Any) -> str:
        """For a code that it does not know, the binding asks the library, which may fail too."""
        try:
            return str(error)
        except self.nvml.NVMLError:
            return f"error {error.value}"

    def maybe(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """None for what this GPU or driver does not have."""
        n = self.nvml
        absent = (
            n.NVML_ERROR_NOT_SUPPORTED,
            n.NVML_ERROR_INVALID_ARGUMENT,
            n.NVML_ERROR_NOT_FOUND,
            n.NVML_ERROR_FUNCTION_NOT_FOUND,
            n.NVML_ERROR_ARGUMENT_VERSION_MISMATCH,
        )
        try:
            return call(*arguments)
        except n.NVMLError as error:
            if error.value not in absent:
                raise
        return None

    def newest(self, new: str, old: str, *arguments: Any) -> Any:
        """CUDA 13 deprecates `old`, and older drivers and bindings lack `new`."""
        found = self.maybe(getattr(self.nvml, new), *arguments) if hasattr(self.nvml, new) else None
        return getattr(self.nvml, old)(*arguments) if found is None else found

    def field(self, handle: Any, field: int) -> Any:
        (found,) = self.nvml.nvmlDeviceGetFieldValues(handle, [field])
        if found.nvmlReturn or found.valueType >= len(_FIELD_TYPES):
            raise self.nvml.NVMLError(found.nvmlReturn or self.nvml.NVML_ERROR_NOT_SUPPORTED)
        return getattr(found.value, _FIELD_TYPES[found.valueType], None)

    def memory(self, handle: Any) -> tuple[int, int]:
        """The first version counts what the driver keeps as used."""
        n = self.nvml
        found = self.maybe(n.nvmlDeviceGetMemoryInfo, handle, n.nvmlMemory_v2) or n.nvmlDeviceGetMemoryInfo(handle)
        return found.total, found.used

    def nvlinks(self, handle: Any) -> dict[str, int | None]:
        n = self.nvml
        states = {link: self.maybe(n.nvmlDeviceGetNvLinkState, handle, link) for link in range(n.NVML_NVLINK_MAX_LINKS)}
        if not (present := [link for link, state in states.items() if state is not None]):
            raise n.NVMLError(n.NVML_ERROR_NOT_SUPPORTED)
        kinds = [getattr(n, f"NVML_NVLINK_ERROR_DL_{kind}") for kind in ("REPLAY", "RECOVERY", "CRC_FLIT", "CRC_DATA")]
        counts = [self.maybe(n.nvmlDeviceGetNvLinkErrorCounter, handle, one, kind) for one in present for kind in kinds]
        known = [one for one in counts if one is not None]
        active = sum(states[link] == n.NVML_FEATURE_ENABLED for link in present)
        return {"links": len(present), "active": active, "errors": sum(known) if known else None}

    def mig_devices(self, handle: Any) -> list[dict[str, Any]]:
        n, found = self.nvml, []
        for index in range(n.nvmlDeviceGetMaxMigDeviceCount(handle)):
            try:
                device = n.nvmlDeviceGetMigDeviceHandleByIndex(handle, index)
            except n.NVMLError_NotFound:
                continue
            attributes = n.nvmlDeviceGetAttributes(device)
            found.append(
                {
                    "instance": n.nvmlDeviceGetGpuInstanceId(device),
                    "memory_bytes": attributes.memorySizeMB * 2**20,
                    "multiprocessors": attributes.multiprocessorCount,
                    "flow_engines": attributes.sharedOfaCount,
                    "slices": attributes.gpuInstanceSliceCount,
                    "name": self.maybe(n.nvmlDeviceGetName, device),
                    "uuid": self.maybe(n.nvmlDeviceGetUUID, device),
                }
            )
        return found

    def retired_pages(self, handle: Any) -> int:
        n = self.nvml
        causes = range(n.NVML_PAGE_RETIREMENT_CAUSE_COUNT)
        return sum(len(n.nvmlDeviceGetRetiredPages(handle, cause)) for cause in causes)

    def read_gpu(self, handle: Any) -> None:
        n, ask = self.nvml, self.ask
        ask("bus", lambda: n.nvmlDeviceGetPciInfo(handle).busId)
        for name, call in {
            "UUID": n.nvmlDeviceGetUUID,
            "model": n.nvmlDeviceGetName,
            "serial": n.nvmlDeviceGetSerial,
            "memory": self.memory,
            "vbios": n.nvmlDeviceGetVbiosVersion,
            "inforom": n.nvmlDeviceGetInforomImageVersion,
            "gsp": n.nvmlDeviceGetGspFirmwareVersion,
            "PCIe generation": n.nvmlDeviceGetCurrPcieLinkGeneration,
            "most PCIe generation": n.nvmlDeviceGetMaxPcieLinkGeneration,
            "PCIe width": n.nvmlDeviceGetCurrPcieLinkWidth,
            "most PCIe width": n.nvmlDeviceGetMaxPcieLinkWidth,
            "PCIe replays": n.nvmlDeviceGetPcieReplayCounter,
            "power": n.nvmlDeviceGetPowerUsage,
            "power cap": n.nvmlDeviceGetEnforcedPowerLimit,
            "default power cap": n.nvmlDeviceGetPowerManagementDefaultLimit,
            "remapped rows": n.nvmlDeviceGetRemappedRows,
            "retired pages": self.retired_pages,
            "pending retirement": n.nvmlDeviceGetRetiredPagesPendingStatus,
            "NVLink": self.nvlinks,
        }.items():
            ask(name, call, handle)
        ask("use", lambda: n.nvmlDeviceGetUtilizationRates(handle).gpu)
        temperature = ("nvmlDeviceGetTemperatureV", "nvmlDeviceGetTemperature")
        ask("temperature", self.newest, *temperature, handle, n.NVML_TEMPERATURE_GPU)
        ask("memory temperature", self.field, handle, _MEMORY_TEMPERATURE)
        ask("slowdown temperature", n.nvmlDeviceGetTemperatureThreshold, handle, n.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN)
        reasons = ("nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons")
        ask("throttling", self.newest, *reasons, handle)
        ask("recovery action", self.field, handle, _RECOVERY_ACTION)
        if (ask("ECC", n.nvmlDeviceGetEccMode, handle) or [0])[0]:
            for prefix, since in (("", n.NVML_VOLATILE_ECC), ("lifetime ", n.NVML_AGGREGATE_ECC)):
                for kind in ("corrected", "uncorrected"):
                    code = getattr(n, f"NVML_MEMORY_ERROR_TYPE_{kind.upper()}")
                    ask(f"{prefix}{kind} errors", n.nvmlDeviceGetTotalEccErrors, handle, code, since)
        if (ask("MIG", n.nvmlDeviceGetMigMode, handle) or [0])[0]:
            ask("MIG devices", self.mig_devices, handle)

    def run(self, skipped: set[int]) -> None:
        n = self.nvml
        if not self.ask("start", n.nvmlInit):
            return
        self.ask("driver", n.nvmlSystemGetDriverVersion)
        self.ask("CUDA", n.nvmlSystemGetCudaDriverVersion)
        for index in range(self.ask("count", n.nvmlDeviceGetCount) or 0):
            self.gpu, self.lost = index, False
            if index not in skipped and (handle := self.ask("handle", n.nvmlDeviceGetHandleByIndex, index)) is not None:
                self.read_gpu(handle)
        self.gpu, self.lost = None, False
        self.ask("stop", n.nvmlShutdown)


if __name__ == "__main__":
    import pynvml  # type: ignore[import-untyped]

    Worker(pynvml).run(set(map(int, sys.argv[1:])))
