import gc
import os

import pytest

pytest.register_assert_rewrite("tests.support")


def pytest_collection_finish():
    """As the command does, or the collector would scan every module and test again for each spec that is compiled."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


def pytest_addoption(parser):
    parser.addoption("--update", action="store_true", help="rewrite golden files and generated docs; review the diff")


def pytest_collection_modifyitems(items):
    """Each worker starts on an equal run of the tests. A long one heads each run, so that none is left to the end."""
    long = [item for item in items if item.get_closest_marker("long")]
    workers, total = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")), len(items)
    items[:] = [item for item in items if item not in long]
    for index, item in enumerate(long):
        items.insert(min((index % workers) * (total // workers + 1), len(items)), item)


@pytest.fixture
def golden(request):
    """`golden(path, text)` holds a committed file to what the code makes now."""

    def compare(path, text):
        if request.config.getoption("--update"):
            path.write_text(text, "utf-8", newline="\n")
        assert path.read_text("utf-8") == text, f"{path.name} is out of date; run pytest --update and review the diff"

    return compare


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every tool, so there a skip fails. With `tools`, one for want of the reference inputs does not."""
    report = yield
    if report.skipped and (strictness := os.environ.get("FABRICGEN_NO_SKIPS")):
        reason = report.longrepr[2]
        if strictness != "tools" or "reference input" not in reason:
            report.outcome, report.longrepr = "failed", f"skipped, which CI does not allow: {reason}"
    return report
