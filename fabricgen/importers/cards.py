"""From what a site calls a GPU to a model of the catalog."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil

from fabricgen.diagnostics import listed, quoted
from fabricgen.model import mig
from fabricgen.model.catalog import Catalog
from fabricgen.spec.models.hardware import CatalogGpu

GB = 10**9

_BRANDS = {"nvidia", "tesla", "geforce", "amd", "instinct", "gpu"}
_FORMS = ("sxm", "pcie", "nvl")
_VARIANT = re.compile(r"-(sxm[0-9]?|pcie|nvl|oam|[0-9]+gb)\b.*")
_CHIPS = {"gk210": "k80", "gp100": "p100", "gv100": "v100", "ga100": "a100", "gh100": "h100"}
_ANOTHER_CARD = {"ti", "super", "ada"}
ASSUMED_GB = 16

catalog = cache(Catalog)


@dataclass(frozen=True)
class Card:
    """A GPU class of the spec."""

    name: str
    model: str | None
    vendor: str | None = None
    gigabytes: int | None = None
    measured: bool = False
    """Whether a driver reported its memory."""

    @property
    def figures(self) -> CatalogGpu:
        return catalog().gpus[self.model] if self.model else CatalogGpu()

    @property
    def family(self) -> str:
        return _VARIANT.sub("", self.name)

    def may_be(self, model: str | None) -> bool:
        """Whether someone who knew better could have put `model` in the place of this guess."""
        return not (self.model and model) or _VARIANT.sub("", model) == _VARIANT.sub("", self.model)


def _words(text: str) -> list[str]:
    spaced = re.sub("(sxm[0-9]?|pcie)", r" \1 ", text.lower())
    return [word for word in re.findall("[a-z0-9]+", spaced) if word not in _BRANDS]


@cache
def _families() -> dict[str, list[str]]:
    """Models by what their names share, without hyphens: `a100`, `rtx2080ti`, `2080ti`."""
    families: dict[str, list[str]] = {}
    for name, model in catalog().gpu_names.items():
        stem = _VARIANT.sub("", name).replace("-", "")
        for key in {stem, re.sub("^[rg]tx(?=[1-5]0[5-9]0)", "", stem)}:
            families[key] = sorted({*families.get(key, ()), model})
    chips = {chip + end: families[family] for chip, family in _CHIPS.items() for end in ("", "gl")}
    return families | chips


def family_of(text: str) -> list[str]:
    words = _words(text)
    runs = [(start, end) for start in range(len(words)) for end in range(start + 1, min(start + 4, len(words)) + 1)]
    for start, end in sorted(runs, key=lambda run: run[0] - run[1]):
        if (models := _families().get("".join(words[start:end]))) and _ANOTHER_CARD.isdisjoint(words[end : end + 1]):
            return models
    return []


def _sizes(texts: Iterable[str], unit: str) -> list[int]:
    """The memory sizes that the texts state, apart from those of MIG profiles."""
    plain = (re.sub(r"(?<![0-9])[1-7]g[._-]?[0-9]+gb", "", text.lower()) for text in texts)
    return [
        int(size) for text in plain for size in re.findall(rf"(?<![0-9])([1-9][0-9]{{0,2}}){unit}(?![a-z0-9])", text)
    ]


def _narrowed(models: list[str], texts: Sequence[str], unit: str) -> list[str]:
    gpus, sizes = catalog().gpus, _sizes(texts, unit)
    forms = [form for form in _FORMS for text in texts for word in _words(text) if word.rstrip("0123456789") == form]
    models = [model for model in models if (gpus[model].memory or 0) // GB in sizes] or models
    return [model for model in models if any(f"-{form}" in model for form in forms)] or models


def identify(kind: str, features: Sequence[str], count: int, profiles: set[str], amd: bool) -> tuple[Card, str]:
    """The class for a GRES type, and what had to be assumed, if anything."""
    gpus, called = catalog().gpus, f"the GPU type {quoted(kind)}" if kind else "an untyped GPU"
    exact = catalog().gpu_names.get("-".join(_words(kind)))
    models, hint = family_of(kind), ""
    if exact and (len(models) < 2 or len(_words(kind)) > 1):
        return Card(exact, exact), ""
    if not models and len(hinted := {tuple(family_of(one)): one for one in features if family_of(one)}) == 1:
        ((family, feature),) = hinted.items()
        models, hint = list(family), f"by the feature {quoted(feature)}"
    if profiles:
        fitting = [name for name, gpu in gpus.items() if gpu.mig and profiles <= gpu.mig.profiles.keys()]
        hint = hint if models else "by its MIG profiles"
        models = [model for model in models if model in fitting] or models or fitting
    if not models:
        return _stand_alone(kind, called, amd)
    models = _narrowed(_narrowed(models, [kind], "(?:gb?)?"), features, "gb?")
    model = min(models, key=lambda one: _rank(one, count, profiles))
    size = next(iter(_sizes([kind], "gb?")), None)
    card = Card(model, model)
    if size and size * GB != gpus[model].memory:
        card = Card(f"{card.family}-{size}gb", model, gigabytes=size)
    others = [one for one in models if one != model]
    doubt = [hint, f"could be {listed(others, 'or', most=4)}" if others else ""]
    return card, f"{called} is taken for {model} ({'; '.join(filter(None, doubt))})" if any(doubt) else ""


def _rank(model: str, count: int, profiles: set[str]) -> tuple[int, int, bool, str]:
    """`1g.10gb` is mostly the smallest slice of its card. The least memory promises least. Large boards are SXM."""
    gpu = catalog().gpus[model]
    slices = sum(one.slices for name, one in gpu.mig.profiles.items() if name in profiles) if gpu.mig else 0
    return slices, gpu.memory or 0, ("-sxm" in model) != (count >= 4), model


def _stand_alone(kind: str, called: str, amd: bool) -> tuple[Card, str]:
    vendor = "amd" if amd or re.search(r"(?i)amd|radeon|instinct|gfx[0-9]|(?<![a-z])mi[0-9]", kind) else "nvidia"
    size = next(iter(_sizes([kind], "gb?")), ASSUMED_GB)
    name = "-".join(re.findall("[a-z0-9]+", kind.lower()))[:40].strip("-") or "gpu"
    why = "is not in the catalog" if kind else "could be any model"
    return Card(name, None, vendor, size), f"{called} {why}: {vendor} and {size} GB are assumed"


def named(product: str, memory: int | None = None) -> str | None:
    """The one catalog model that a driver's name for a card means, given the memory that it reports; else None."""
    gpus, words = catalog().gpus, [word for word in _words(product) if word != "vf"]
    exact = catalog().gpu_names.get("-".join(words))
    models = family_of(product)
    if exact and not (memory and len(words) == 1 and models):
        models = [exact]
    elif not exact:
        # Any other word may name another card: `laptop`, `4q`, `3e`.
        plain = [word for word in words if not re.fullmatch("sxm[0-9]?|pcie|nvl|oam|hbm[0-9]e?|[0-9]+gb", word)]
        stems = {_VARIANT.sub("", model).replace("-", "") for model in models}
        models = _narrowed(models, [product], "gb") if "".join(plain) in stems else []
        sizes = _sizes([product], "gb")
        models = [model for model in models if not sizes or (gpus[model].memory or 0) // GB in sizes]
    # Drivers count in GiB, and keep some back.
    fitting = [one for one in models if not memory or 0.88 < memory / (gpus[one].memory or 1) < 1.12]
    return exact if exact in fitting else fitting[0] if len(fitting) == 1 else None


def least_gpus(instances: Mapping[str, int], model: str | None) -> int:
    """The fewest GPUs that hold these MIG instances."""
    table = catalog().gpus[model].mig if model else None
    table = table if table and instances.keys() <= table.profiles.keys() else None
    compute = sum(mig.compute_slices(name) * count for name, count in instances.items())
    needs = [compute / (table.compute_slices if table else 7)]
    if table:
        needs.append(sum(table.profiles[name].slices * n for name, n in instances.items()) / table.memory_slices)
        needs += [count / table.profiles[name].max for name, count in instances.items()]
    return ceil(max(needs))
