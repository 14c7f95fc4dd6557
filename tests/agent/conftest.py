import subprocess
from pathlib import Path

import pytest

from tests.support import need


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    need("gcc")
    pytest.importorskip("pynvml")
    folders = {}
    for name, flags in (("new", []), ("old", ["-DOLD"])):
        folders[name] = tmp_path_factory.mktemp(name)
        source, library = Path(__file__).with_name("nvml.c"), folders[name] / "libnvidia-ml.so.1"
        subprocess.run(["gcc", "-shared", "-fPIC", "-Werror", *flags, source, "-o", library], check=True)
    return folders


@pytest.fixture
def gpus(libraries, monkeypatch):
    """`gpus(letters)` gives the machine these GPUs; nvml.c says what each letter is."""

    def plug(letters, driver="new"):
        monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries[driver]))
        monkeypatch.setenv("GPUS", letters)

    return plug
