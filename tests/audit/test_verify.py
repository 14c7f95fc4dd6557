"""Exports, and every way to change one."""

import json
import random
import subprocess
import threading
from collections import deque

import jwt
import pytest

from fabricgen.audit import exports, log, store
from fabricgen.audit.chain import Chain
from fabricgen.audit.faults import Fault
from fabricgen.audit.proof import Key
from fabricgen.audit.signing import Signer
from fabricgen.database import Database
from tests.audit.support import as_lines, busy, exported, rehashed, rewrite
from tests.support import cli, need


class Sample:
    def __init__(self, folder):
        self.rig = busy(folder)
        self.path, self.key = exported(self.rig)
        self.lines, self.records = self.path.read_bytes().splitlines(keepends=True), self.rig.audit()
        self.forged = folder / "forged.jsonl"
        self.rig.database.close()

    def fault(self, lines):
        self.forged.write_bytes(b"".join(lines))
        with pytest.raises(Fault) as caught:
            deque(exports.read(self.forged, Chain(Key.read(self.key))), maxlen=0)
        return caught.value

    def first(self, kind):
        return next(index for index, one in enumerate(self.records) if one["kind"] == kind)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return Sample(tmp_path_factory.mktemp("sample"))


def verify(path, key, *flags):
    return cli("audit", "verify", path, "--key", key, *flags)


def export(rig, *flags):
    return cli("audit", "export", "--state", rig.state, "--out", rig.folder / "out.jsonl", *flags)


def test_an_export_is_the_log_and_a_seal(sample):
    assert list(map(json.loads, sample.lines[:-1])) == sample.records
    found = verify(sample.path, sample.key, "--format", "json").json
    assert (found["ok"], found["records"], found["receipts"], found["manifests"]) == (True, len(sample.records), 2, 2)
    assert found["checkpoints"] > 2
    assert "simulated" in verify(sample.path, sample.key).out


def test_any_changed_byte_is_found_at_its_line(sample):
    chance = random.Random(1)
    for _ in range(400):
        lines = list(sample.lines)
        index = chance.randrange(len(lines))
        line, at = lines[index], chance.randrange(len(lines[index]) - 1)
        byte = bytes([chance.choice([one for one in b' \t\r\0\xff"\\{}[],:019aAeE.-_=' if one != line[at]])])
        lines[index] = line[:at] + chance.choice([byte, b"", byte + line[at : at + 1]]) + line[at + 1 :]
        assert sample.fault(lines).line == index + 1, lines[index]


def test_no_byte_of_the_seal_is_spare(sample):
    *_, seal = sample.lines
    for at in range(len(seal)):
        changed = seal[:at] + bytes([seal[at] + 1]) + seal[at + 1 :]
        assert sample.fault([*sample.lines[:-1], changed]).line == len(sample.lines)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"format":1', b'"format": 1'),
        (b'"format":1', b'"format":2,"format":1'),
        (b'"format":1', b'"format":1.0'),
        (b'"format":1', b'"format":true'),
        (b'"format":1', b'"format":NaN'),
        (b'"format":1', b'"f\\u006frmat":1'),
        (b'"format":1', b'"format":1,"g":0'),
        (b'"format":1', b'"format":' + b"[" * 50_000),
        (b"\n", b"\r\n"),
        (b"{", b"\xef\xbb\xbf{"),
    ],
    ids=range(10),
)
def test_a_line_has_one_spelling(sample, old, new):
    for index in (1, len(sample.lines) - 1):
        lines = list(sample.lines)
        lines[index] = lines[index].replace(old, new, 1)
        assert sample.fault(lines).line == index + 1


def test_every_removal_swap_repeat_and_cut_is_found(sample):
    lines = sample.lines
    for at in range(len(lines)):
        assert sample.fault(lines[:at] + lines[at + 1 :]).line == at + 1
        assert sample.fault(lines[: at + 1] + lines[at:]).line == at + 2
        assert sample.fault([*lines[:at], b"\n", *lines[at:]]).line == at + 1
        assert sample.fault(lines[:at]).line == at + 1
        assert sample.fault([*lines[:at], lines[at][:-1]]).line == at + 1
    for at in range(len(lines) - 1):
        assert sample.fault([*lines[:at], lines[at + 1], lines[at], *lines[at + 2 :]]).line == at + 1
        assert "removed" in sample.fault([*lines[:at], lines[-1]]).message


def test_a_checkpoint_cannot_pass_for_the_end(sample):
    at = sample.first("checkpoint")
    assert "cut off" in sample.fault(sample.lines[: at + 1]).message
    dressed = {"format": 1, "kind": "seal", "signed": sample.records[at]["data"]["signed"]}
    assert "not as a seal" in sample.fault(sample.lines[:at] + as_lines([dressed])).message


def test_a_chain_that_is_hashed_anew_is_found(sample):
    chance = random.Random(2)
    for _ in range(60):
        records, at = list(sample.records), chance.randrange(len(sample.records))
        edited = records[at] | {"time": "2029-01-01T00:00:00.000Z"}
        records[at : at + 1] = chance.choice([[], [edited], [records[at], edited]])
        if chance.random() < 0.5:
            records[at:] = [one for one in records[at:] if one["kind"] != "checkpoint"]
        assert sample.fault([*as_lines(rehashed(records)), sample.lines[-1]]).line > at


@pytest.mark.parametrize(("kind", "field"), [("receipt", "signed"), ("dispatched", "manifest")])
def test_what_is_signed_inside_is_checked(sample, kind, field):
    one, other = (record for record in sample.records if record["kind"] == kind)
    for signed in (other["data"][field], one["data"][field][:-8] + "A" * 8, None):
        records = [each | {"data": one["data"] | {field: signed}} if each is one else each for each in sample.records]
        assert sample.fault(as_lines(rehashed(records))).line == one["seq"]


def test_the_command_names_the_line_and_tells_a_fault_from_bad_flags(sample, tmp_path):
    sample.forged.write_bytes(b"".join(sample.lines[:2] + sample.lines[3:]))
    ran = verify(sample.forged, sample.key)
    assert (ran.status, ran.out, "line 3: record 3 belongs here" in ran.err) == (1, "", True)
    assert verify(sample.forged, sample.key, "--format", "json").json["fault"]["line"] == 3
    (tmp_path / "other.pub").write_text(Signer(tmp_path / "other.key").public_pem)
    assert verify(sample.path, tmp_path / "other.pub").status == 1
    assert verify(tmp_path, sample.key).status == 1
    assert verify(sample.path, tmp_path / "other.key").status == 2
    assert verify(tmp_path / "absent", sample.key).status == 2
    assert verify(sample.path, sample.key, "--against", sample.key).status == 1


def test_an_old_export_is_told_from_a_new_one(rig):
    old, key = exported(rig, "old.jsonl")
    rig.submit()
    new, _ = exported(rig)
    (rig.folder / "checkpoint").write_bytes(as_lines(rig.audit("checkpoint"))[0])
    assert verify(new, key, "--against", old, "--against", rig.folder / "checkpoint").status == 0
    assert "had reached" in verify(old, key, "--against", new).err
    assert [verify(old, key, "--sealed-after", day).status for day in ("2001-01-01", "9000-01-01")] == [0, 1]


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE audit SET line = replace(line, 'imaging', 'clinic') WHERE seq = 2",
        "UPDATE audit SET job = NULL WHERE seq = 2",
        "UPDATE audit SET line = x'ff' WHERE seq = 2",
        "DELETE FROM audit WHERE seq = 2",
        "DELETE FROM audit WHERE seq > 5",
        "DELETE FROM audit",
    ],
)
def test_an_edited_database_gets_no_seal(rig, edit):
    (rig.folder / "out.jsonl").write_text("before")
    with rig.database.write() as tx:
        tx.run(edit)
    assert export(rig).status == 1
    assert [path.read_text() for path in rig.folder.glob("*out.jsonl*")] == ["before"]


def test_a_rewritten_database_is_held_to_its_checkpoints_and_earlier_exports(rig):
    old, key = exported(rig)
    records = [one for one in rig.audit() if one["kind"] != "transfer"]
    rewrite(rig, rehashed(records))
    assert "checkpoint" in export(rig).err
    stripped = [one for one in records if one["kind"] != "checkpoint"]
    for forged in (stripped, stripped + stripped[1:]):
        rewrite(rig, rehashed(forged))
        assert store.LAST_SEAL in export(rig).err
    (rig.state / store.LAST_SEAL).unlink()
    assert export(rig, "--against", old).status == 1
    with rig.database.write() as tx:
        log.checkpoint(tx, rig.now, rig.service.signer)
    assert export(rig, "--format", "json").json["longest_unsigned_seconds"] == 3800
    assert "rewritten" in verify(rig.folder / "out.jsonl", key, "--against", old).err


def test_an_export_holds_while_the_log_grows(rig, monkeypatch):
    monkeypatch.setattr(store, "_PAGE", 3)
    writer = threading.Thread(target=lambda: [rig.submit() for _ in range(40)])
    writer.start()
    made = [exported(rig, f"{number}.jsonl") for number in range(3)]
    writer.join()
    assert verify(*exported(rig), *(f"--against={path}" for path, _ in made)).status == 0
    assert [verify(*one).status for one in made] == [0, 0, 0]


def test_the_state_is_never_harmed_or_made_up(rig, tmp_path):
    assert cli("audit", "key", "--state", tmp_path / "absent").status == 2
    assert not (tmp_path / "absent").exists()
    for out in (rig.state / "signing.key", rig.state / "state.db", rig.state):
        assert cli("audit", "export", "--state", rig.state, "--out", out).status == 2
    (rig.state / "signing.key").unlink()
    assert (export(rig).status, cli("audit", "key", "--state", rig.state).status) == (2, 2)
    Signer(rig.state / "signing.key")
    assert "another signing key" in export(rig).err


def test_an_empty_log_can_be_sealed(tmp_path):
    Database(tmp_path).close()
    (tmp_path / "pub").write_text(cli("audit", "key", "--state", tmp_path).out)
    cli("audit", "export", "--state", tmp_path, "--out", tmp_path / "out")
    assert verify(tmp_path / "out", tmp_path / "pub", "--format", "json").json["records"] == 0


def test_one_receipt_or_manifest_is_checked_alone(sample, tmp_path, monkeypatch):
    (tmp_path / "receipt").write_bytes(sample.lines[sample.first("receipt")])
    ran = cli("audit", "receipt", tmp_path / "receipt", "--key", sample.key)
    assert (ran.status, "someone@imaging" in ran.out, "parts.0.nodes" in ran.out) == (0, True, True)
    assert "not as a manifest" in cli("audit", "manifest", tmp_path / "receipt", "--key", sample.key).err

    def manifest(*flags):
        return cli("audit", "manifest", "--key", sample.key, *flags)

    monkeypatch.delenv("FABRICGEN_MANIFEST", raising=False)
    assert manifest().status == 1
    sent = next(one["data"] for one in sample.records if one["data"].get("cluster") == "train")
    monkeypatch.setenv("FABRICGEN_MANIFEST", sent["manifest"])
    good = manifest("--pool=train/h100", "--site=oul", "--tenant=imaging", "--name", sent["key"], "--format=json")
    assert good.json["manifest"]["request"]["datasets"] == ["scans"]
    assert [manifest(f"--{flag}=other").status for flag in ("pool", "site", "tenant", "name")] == [1] * 4
    unsigned = jwt.encode(good.json["manifest"], None, "none", {"typ": "fabricgen-manifest"})
    for forged in (unsigned, sent["manifest"] + "=", "\u00e4.\u00e4.\u00e4", "[]"):
        monkeypatch.setenv("FABRICGEN_MANIFEST", forged)
        assert manifest().status == 1


def test_other_programs_read_the_key_and_the_signatures(sample):
    need("openssl")
    shown = subprocess.check_output(["openssl", "pkey", "-pubin", "-text", "-in", sample.key], text=True)
    assert "ED25519" in shown
    seal = jwt.decode(json.loads(sample.lines[-1])["signed"], sample.key.read_text(), ["EdDSA"])
    assert seal["hash"] == sample.records[-1]["hash"]
