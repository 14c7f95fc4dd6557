"""Follows the log one line at a time, in constant memory, and stops at the first that does not hold."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.log import FORMAT, GENESIS, timestamp
from fabricgen.audit.proof import Anchor, Key
from fabricgen.audit.signing import Signer, canonical

_FIELDS: Data = {"format": int, "seq": int, "time": str, "kind": str, "job": str | None, "data": dict}
_FIELDS |= {"previous": str, "hash": str}


def seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def _digest(value: object) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def parse(line: bytes) -> Data:
    """One value has one spelling, so no byte can change unseen and no two readers can take a line differently."""
    if not line.endswith(b"\n"):
        raise Fault("the file is cut off in this line")
    try:
        value = json.loads(line)
        spelt = canonical(value).encode() + b"\n"
    except (ValueError, RecursionError):
        raise Fault("this line is not JSON") from None
    if not isinstance(value, dict):
        raise Fault("this line is not a record")
    if spelt != line:
        how = "its line ending" if spelt[:-1] + b"\r\n" == line else "its spacing, escapes, or keys' order or number"
        raise Fault(f"this line was edited: {how} cannot have been written so")
    return value


def _seal_line(signed: object) -> Data:
    return {"format": FORMAT, "kind": "seal", "signed": signed}


class Chain:
    """The log up to record `seq`. It starts after that one, whose hash is then taken on trust."""

    def __init__(self, key: Key, anchors: Sequence[Anchor] = (), seq: int = 0, hash: str = GENESIS) -> None:
        self.key, self.anchors, self.seq, self.hash = key, anchors, seq, hash
        self.kinds: Counter[str] = Counter()
        self.sealed: str | None = None
        self.simulated = False
        self._signed, self._longest_wait = seq, 0.0
        self._waiting_since: float | None = None

    def add(self, record: Data) -> None:
        if record.keys() != _FIELDS.keys() or not all(isinstance(record[name], of) for name, of in _FIELDS.items()):
            raise Fault("this line is not a record: its fields are not a record's")
        if _digest({name: value for name, value in record.items() if name != "hash"}) != record["hash"]:
            raise Fault("this record was edited: its hash is not that of its content")
        if record["format"] != FORMAT:
            raise Fault(f"this record has format {record['format']}, and this release reads {FORMAT}")
        if record["seq"] != self.seq + 1:
            how = "removed or reordered" if record["seq"] > self.seq else "added, repeated or reordered"
            raise Fault(f"record {self.seq + 1} belongs here, not record {record['seq']}: records were {how}")
        if record["previous"] != self.hash:
            raise Fault("this record does not link to the one before it: one of the two was replaced")
        try:
            time = seconds(record["time"])
        except (ValueError, OverflowError):
            raise Fault("this record's time is not one") from None
        self._inside(record, time)
        self.seq, self.hash = record["seq"], record["hash"]
        self.kinds[record["kind"]] += 1
        for one in self.anchors:
            if one.seq == self.seq and one.hash != self.hash:
                raise Fault(f"record {one.seq} is not the one in {one.source}: the log was rewritten, here or earlier")

    def _inside(self, record: Data, time: float) -> None:
        kind, data = record["kind"], record["data"]
        if kind == "checkpoint":
            self._vouched(self.key.open(data.get("signed"), kind), kind)
        elif self._waiting_since is None:
            self._waiting_since = time
        if kind == "receipt" and self.key.open(data.get("signed"), kind).get("job") != record["job"]:
            raise Fault("this receipt is another job's")
        if kind == "dispatched":
            manifest = self.key.open(data.get("manifest"), "manifest")
            if (manifest.get("job"), manifest.get("key")) != (record["job"], data.get("key")):
                raise Fault("this manifest is another job's")
        if kind == "spec":
            if data.get("hash") != f"sha256:{_digest(data.get('spec'))}":
                raise Fault("this spec is not the one that its hash names")
            self.simulated |= bool(data.get("simulated"))

    def _vouched(self, said: Data, kind: str) -> None:
        if said["seq"] != self.seq:
            how = "removed" if said["seq"] > self.seq else "added"
            raise Fault(f"this {kind} was signed after record {said['seq']}, not {self.seq}: records were {how}")
        if said["hash"] != self.hash:
            among = f"records {min(self._signed + 1, self.seq)} to {self.seq}"
            raise Fault(f"this {kind} was signed for another log: one of {among} was rewritten and hashed anew")
        if self._waiting_since is not None:
            self._longest_wait = max(self._longest_wait, seconds(said["time"]) - self._waiting_since)
        self._signed, self._waiting_since = self.seq, None

    def close(self, line: Data) -> None:
        """Only an export is given a seal. The log holds checkpoints alone, so no part of it can pass for an end."""
        if canonical(line) != canonical(_seal_line(line.get("signed"))):
            raise Fault("this seal was edited")
        said = self.key.open(line["signed"], "seal")
        self._vouched(said, "seal")
        self.sealed = said["time"]

    def seal(self, signer: Signer, now: float) -> bytes:
        line = _seal_line(signer.sign("seal", {"seq": self.seq, "hash": self.hash, "time": timestamp(now)}))
        self.close(line)
        return canonical(line).encode() + b"\n"

    def finish(self) -> None:
        for one in self.anchors:
            if one.seq > self.seq:
                raise Fault(f"the log ends at record {self.seq}, and had reached {one.seq} in {one.source}")

    @property
    def summary(self) -> Data:
        counts = {"checkpoints": "checkpoint", "manifests": "dispatched", "receipts": "receipt"}
        return {
            "records": self.seq,
            "hash": self.hash,
            "sealed": self.sealed,
            "key": self.key.fingerprint,
            **{name: self.kinds[kind] for name, kind in counts.items()},
            "longest_unsigned_seconds": round(self._longest_wait, 3),
            "simulated": self.simulated,
        }
