"""Fuzzes one parser, guided by coverage. It needs `pip install atheris`.

    python -m tests.fuzz hosts -max_total_time=60

Add what it finds to `FINDS` in test_parsers.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fabricgen"]):
    from tests.fuzz.targets import TARGETS

    target = {one.__name__: one for one in TARGETS}[sys.argv.pop(1)]
    # A target imports what it alone needs as it runs, since it takes a minute to instrument all of fabricgen.
    target(TARGETS[target][0])

with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(TARGETS[target]):
        Path(corpus, str(number)).write_text(seed, "utf-8")
    atheris.Setup([*sys.argv, corpus], lambda data: target(data.decode("utf-8", "ignore")))
    atheris.Fuzz()
