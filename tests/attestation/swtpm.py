"""A real swtpm, on sockets in a folder of its own."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.daemon.process import until
from tests.support import need


@contextmanager
def swtpm():
    """Gives the TCTI by which tpm2-tools reach it."""
    need("swtpm", "tpm2_quote")
    with tempfile.TemporaryDirectory(prefix="tpm-") as home:
        sockets = f"--server type=unixio,path={home}/tpm --ctrl type=unixio,path={home}/tpm.ctrl"
        command = f"swtpm socket --tpm2 --tpmstate dir={home} --flags not-need-init,startup-clear {sockets}"
        with subprocess.Popen(command.split(), stderr=subprocess.DEVNULL) as process:
            try:
                until(lambda: Path(home, "tpm").exists() and Path(home, "tpm.ctrl").exists(), 20)
                yield f"swtpm:path={home}/tpm"
            finally:
                process.terminate()
