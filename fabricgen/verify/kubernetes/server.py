"""A throwaway etcd and kube-apiserver on loopback."""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = ("etcd", "kube-apiserver", "kubectl", "openssl")

_START_SECONDS = 120
_COMMAND_SECONDS = 600


class ServerError(Exception):
    """The server itself is at fault, so nothing was learnt about the manifests."""


@dataclass(frozen=True)
class Server:
    home: Path
    """A scratch folder, which goes when the server does."""

    @property
    def env(self) -> dict[str, str]:
        """Nothing of the user's own, such as a proxy or a kubeconfig, can lead a program to another server."""
        return {"PATH": os.environ.get("PATH", ""), "HOME": str(self.home), "KUBECONFIG": str(self.home / "kubeconfig")}

    def kubectl(self, *args: str | Path, stdin: str = "", cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        return self._run("kubectl", *args, stdin=stdin, cwd=cwd)

    def must(self, program: str, *args: str | Path, stdin: str = "") -> str:
        """The output of a command that only a broken server or tool would fail."""
        done = self._run(program, *args, stdin=stdin, cwd=None)
        if done.returncode:
            raise ServerError(f"{program} {args[0]} failed: {done.stderr.strip()}")
        return done.stdout

    def _run(self, *command: str | Path, stdin: str, cwd: Path | None) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                input=stdin,
                cwd=cwd or self.home,
                env=self.env,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_COMMAND_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ServerError(f"cannot run {command[0]}: {error}") from None


@contextmanager
def running(*more: str) -> Iterator[Server]:
    """`more` are further flags for kube-apiserver."""
    with ExitStack() as stack:
        server = Server(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fabricgen-kubernetes-"))))
        client, peer, secure = _free_ports(3)
        _write_credentials(server, secure)
        etcd, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        flags = {
            "etcd": [
                "--data-dir=etcd",
                "--unsafe-no-fsync",
                f"--listen-client-urls={etcd}",
                f"--advertise-client-urls={etcd}",
                f"--listen-peer-urls={peers}",
                f"--initial-advertise-peer-urls={peers}",
                f"--initial-cluster=default={peers}",
            ],
            "kube-apiserver": [
                f"--etcd-servers={etcd}",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                f"--secure-port={secure}",
                "--cert-dir=certs",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--allow-privileged",
                "--service-account-key-file=sa.key",
                "--service-account-signing-key-file=sa.key",
                "--service-account-issuer=https://kubernetes.invalid",
                "--service-cluster-ip-range=192.0.2.0/24",
                "--endpoint-reconciler-type=none",
                "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
                *more,
            ],
        }
        _await(server, {name: stack.enter_context(_process(server, name, flags[name])) for name in flags})
        yield server


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _write_credentials(server: Server, port: int) -> None:
    token = secrets.token_hex(16)
    server.must("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "sa.key")
    (server.home / "tokens.csv").write_text(f"{token},verify,verify,system:masters\n", "utf-8")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "certs/apiserver.crt"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "verify", "cluster": cluster}],
        "users": [{"name": "verify", "user": {"token": token}}],
        "contexts": [{"name": "verify", "context": {"cluster": "verify", "user": "verify"}}],
        "current-context": "verify",
    }
    (server.home / "kubeconfig").write_text(json.dumps(config), "utf-8")


@contextmanager
def _process(server: Server, program: str, flags: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    with (server.home / f"{program}.log").open("wb") as log:
        try:
            process = subprocess.Popen(
                [program, *flags], cwd=server.home, env=server.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        except OSError as error:
            raise ServerError(f"cannot run {program}: {error.strerror}") from None
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def _await(server: Server, processes: dict[str, subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.kubectl("get", "--raw", "/readyz", "--request-timeout=5s").returncode:
        ended = next((name for name, process in processes.items() if process.poll() is not None), None)
        if ended or time.monotonic() > deadline:
            name = ended or "kube-apiserver"
            last = (server.home / f"{name}.log").read_text("utf-8", "replace").strip().splitlines()[-3:]
            raise ServerError("\n".join([f"{name} did not start", *last]))
        time.sleep(0.3)
