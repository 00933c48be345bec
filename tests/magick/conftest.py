import re

import pytest

pytest.register_assert_rewrite("harness")

from harness import CHAINS, Host, process  # noqa: E402


@pytest.fixture
def host(tmp_path, monkeypatch):
    """The host under test. Commands run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Host()


@pytest.fixture
def gpu(host):
    """Environment variables that give the host a GPU, which is the stand-in driver."""
    if not host.standin:
        pytest.skip("built without CUDA")
    return {"LD_LIBRARY_PATH": host.standin}


@pytest.fixture
def rounding(host):
    """How far an alpha-weighted box may be from the reference: floats may tip a near tie."""
    return 1 if host.hdri else 0


@pytest.fixture
def filters(host):
    """The name of each filter in the registry."""
    listing = host.text("xc:", *process("help"), "null:")
    names = re.findall(r"^ *([a-z-]+)  +[A-Z]", listing, re.MULTILINE)
    assert {"box", "hough-circles", *CHAINS} <= set(names)
    return names
