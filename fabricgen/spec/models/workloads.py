"""Standing needs that the network is held to."""

from typing import Annotated, Any, ClassVar, Literal

from fabricgen.spec.models.base import Choice, Map, Model, Names, Set, SomeNames, key
from fabricgen.spec.scalars import (
    AnyText,
    BitsPerSecond,
    Bytes,
    Count,
    Flag,
    Margin,
    Natural,
    Positive,
    Seconds,
    Text,
    real,
)

Kind = Literal["training", "inference", "serving", "retrieval", "replication"]
Failure = Literal["link", "conduit", "site"]


class Checkpoint(Model):
    """The state that a training run saves."""

    size: Bytes = key("Of one checkpoint.")
    every: Seconds = key("The interval within which it must be written.")
    to: SomeNames = key("Other sites that get a copy within the same interval.", ())
    keep: Positive = key("How many lie at each site at once. Only the estimate of cost reads it.", 1)


class Workload(Model):
    """A standing need that the fabric is held to. Each key says which kinds take it, unless all do."""

    stand_ins: ClassVar[dict[str, Any]] = {"kind": "training", "tenant": "?"}

    kind: Choice[Kind] = key(
        "`inference` is one model split over its GPUs; `serving` and `retrieval` read data for each request; "
        "`replication` keeps copies current."
    )
    tenant: Text = key("Whose it is.")
    gpus: Map[Positive] = key("The GPUs that it runs on at once, by `cluster/pool`. Not for replication.", {})
    datasets: Names = key("The datasets that it reads. All of its traffic is held to their limits.", ())
    survives: Set[Choice[Failure]] = key("The single failures that it must outlast. `link` includes conduits.", ())
    headroom: Margin | None = key("The bandwidth that it must have to spare. By default the spec's.", None)
    streams: Positive | None = key("TCP streams between two sites. By default one a GPU, and at least 16.", None)
    stage_within: Seconds | None = key("How soon a dataset must reach a site that has no copy.", None)

    parameters: Count | None = key("Training: the model's size, such as `70B`.", None)
    precision: Choice[Literal["fp32", "tf32", "bf16", "fp16", "fp8", "int8"]] = key("Training: of gradients.", "bf16")
    bytes_per_gpu_step: Bytes | None = key("Training: what each GPU sends in a step, in place of `parameters`.", None)
    step_time: Seconds | None = key("Training: how long one step computes.", None)
    max_overhead: Margin | None = key("Training: what the exchange may add to a step. By default 100%.", None)
    sync: Choice[Literal["every-step", "periodic", "async", "federated"]] = key(
        "Training: `periodic` pauses every `sync_every` steps; `async` exchanges while it computes; `federated` sends "
        "updates to an aggregator and back.",
        "every-step",
    )
    sync_every: Positive = key("Training: steps between exchanges, unless `sync` is `every-step`.", 1)
    compression: Annotated[float, real(1, 10**6)] = key("Training: how many times smaller gradients are sent.", 1.0)
    aggregator: Text | None = key("Federated training: the site that sums. By default the one with most GPUs.", None)
    updates: Text | None = key(
        "Training: a dataset, derived from all of `datasets`, whose limits hold for all that it sends.", None
    )
    batch: Positive | None = key("Training: samples read in a step, by all GPUs together.", None)
    sample_size: Bytes | None = key("Training: the size of one sample.", None)
    checkpoint: Checkpoint | None = key("Training: what it saves, and how often.", None)

    parallelism: Choice[Literal["data", "tensor", "pipeline", "expert"]] | None = key(
        "Training, inference: how it is split between sites. By default `data` and `tensor` respectively.", None
    )
    layers: Positive | None = key("Tensor and expert parallelism: the layers that exchange.", None)
    bytes_per_layer: Bytes | None = key(
        "Tensor, pipeline and expert parallelism: the activations of one layer, for a step or a token.", None
    )

    latency_budget: Seconds | None = key("Inference: the most for a token. Serving, retrieval: for a response.", None)
    compute_time: Seconds | None = key("Inference, serving, retrieval: the part of that which GPUs take.", None)
    round_trips: Natural = key("Serving, retrieval: look-ups of data, one after another, for a response.", 1)
    bytes_per_request: Bytes | None = key("Serving, retrieval: what a request reads from each dataset.", None)
    requests_per_second: Annotated[float, real(0.001, 10**9)] | None = key("Serving, retrieval: over all pools.", None)
    bandwidth: BitsPerSecond | None = key("Serving, retrieval: all that it reads, in place of a request rate.", None)

    to: SomeNames = key("Replication: the sites that get the datasets.", ())
    every: Seconds | None = key("Replication: the interval within which a run must end.", None)
    changes: Margin = key("Replication: the share of each dataset that a run sends.", 1.0)
    immutable: Flag = key("Replication: the copies are read-only, and no file in them is replaced or removed.", False)
    scan: tuple[AnyText, ...] = key(
        "Replication: a command that must pass before new files are released. It gets their folder as a last argument.",
        (),
    )
