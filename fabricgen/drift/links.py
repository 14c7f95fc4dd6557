"""The agents' probes of the links between sites."""

from collections.abc import Iterator, Sequence
from statistics import median

from fabricgen.agent.report import Probe
from fabricgen.capacity import departures
from fabricgen.diagnostics import Diagnostic, Related, plural, quoted
from fabricgen.drift import rules
from fabricgen.drift.evidence import Reported
from fabricgen.drift.outcome import Outcome, Remark, hosts_text
from fabricgen.model.fabric import Fabric, Link
from fabricgen.spec.models.measured import Measured, MeasuredLink

_HELP = "look for the fault on the link; if this is how it now runs, correct the spec or its baseline"


def compare(fabric: Fabric, reports: Sequence[Reported], out: Outcome) -> None:
    for name, link in fabric.links.items():
        path, ends = ("links", name), dict[str | None, dict[str, Probe]]()
        for one in reports:
            if (probe := one.report.links.get(name)) and (probe.rtt_ms is not None or probe.loss is not None):
                ends.setdefault(one.report.cluster, {})[one.name] = probe
        if not ends:
            out.not_compared.append(Remark(name, path, "the link: no report has a probe of it"))
            continue
        out.found += {found.path: found for probes in ends.values() for found in _judge(fabric, link, probes)}.values()
        out.compared.append(
            Remark(name, path, f"the link, as probed by {plural(sum(map(len, ends.values())), 'node')}")
        )
        if link.rtt is None and _baseline(fabric, name).rtt is None:
            out.not_compared.append(Remark(name, path, "the round trip: the link has no `rtt` and no baseline"))


def _baseline(fabric: Fabric, name: str) -> MeasuredLink:
    return (fabric.measured or Measured()).links.get(name) or MeasuredLink()


def _judge(fabric: Fabric, link: Link, probes: dict[str, Probe]) -> Iterator[Diagnostic]:
    """For the nodes of one cluster."""
    name, working = link.name, [f"probed from {hosts_text(probes)}"]
    trips = [probe.rtt_ms / 1000 for probe in probes.values() if probe.rtt_ms is not None]
    losses = [probe.loss for probe in probes.values() if probe.loss is not None]
    if not trips and min(losses) == 1:
        yield rules.SITE_LINK.at(("links", name), f"no probe over {quoted(name)} came back", _HELP, working=working)
        return
    known, figures = _baseline(fabric, name), {"rtt": median(trips)} if trips else {}
    # One lost packet of a few says nothing of a rate, and less loss than planned is no fault.
    lost = sum(probe.loss * (probe.sent or 10**9) for probe in probes.values() if probe.loss)
    if round(lost) > 1 and median(losses) > (link.loss or 0 if known.loss is None else known.loss):
        figures["loss"] = median(losses)
    for key, value in figures.items():
        seen = Measured.model_construct(links={name: MeasuredLink().model_copy(update={key: value})})
        declared = getattr(known, key) is None
        for one in departures.from_spec(fabric, seen) if declared else departures.from_baseline(fabric.measured, seen):
            related = [] if declared else [Related(one.measured_at, "the baseline")]
            yield rules.SITE_LINK.at(one.declared_at, one.text, _HELP, related=related, working=working)
