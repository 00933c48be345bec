"""What every pytest suite shares: TAP output for meson, and the public test files."""

import importlib
import os
import sys
import warnings
from pathlib import Path

import pytest


class TapReporter:
    """Prints one TAP line for each test, however many of its phases report."""

    def __init__(self):
        self.count = 0
        self.reports = []

    def emit(self, name, reports):
        self.count += 1
        name = name.replace("#", " ").replace("\n", " ")
        if any(report.failed for report in reports):
            line = f"not ok {self.count} {name}"
        elif skips := [report for report in reports if report.skipped]:
            reason = getattr(skips[0], "wasxfail", None) or skips[0].longrepr[-1]
            line = f"ok {self.count} {name} # SKIP {reason}"
        else:
            line = f"ok {self.count} {name}"
        print(line, file=sys.__stdout__, flush=True)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.emit(report.nodeid, [report])

    def pytest_runtest_logreport(self, report):
        self.reports.append(report)

    def pytest_runtest_logfinish(self, nodeid):
        self.emit(nodeid, self.reports)
        self.reports = []

    def pytest_sessionfinish(self):
        print(f"1..{self.count}", file=sys.__stdout__, flush=True)


def pytest_addoption(parser):
    parser.addoption("--tap", action="store_true", help="print TAP, and all else on stderr")


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    if not config.getoption("tap"):
        return
    plugins = config.pluginmanager
    terminal = plugins.get_plugin("terminalreporter")
    plugins.unregister(terminal)
    plugins.register(type(terminal)(config, sys.stderr), "terminalreporter")
    plugins.register(TapReporter())


@pytest.fixture(scope="session")
def public_files():
    """The folder of public test pictures. Skips the test when there is none."""
    folder = os.environ.get("GPUBOX_TEST_FILES")
    if not folder:
        pytest.skip("GPUBOX_TEST_FILES is not set")
    assert Path(folder).is_dir(), f"GPUBOX_TEST_FILES names no folder: {folder}"
    return Path(folder)


@pytest.fixture(scope="session")
def sitk():
    """SimpleITK, which may be missing only if scripts/test did not install it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (folder := os.environ.get("GPUBOX_TEST_PYTHON_PACKAGES")):
            return pytest.importorskip("SimpleITK")
        sys.path.append(folder)
        return importlib.import_module("SimpleITK")
