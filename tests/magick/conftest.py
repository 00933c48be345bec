import os
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Example, Host  # noqa: E402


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
def outlives_a_bad_start(host):
    """Some releases of mogrify stop at an unreadable first file, before they load any module."""
    host.run("rose:", "probe.ppm")
    done = host.attempt("-print", "reached", "missing.ppm", "probe.ppm", command=host.mogrify)
    Path("probe.ppm").unlink()
    return b"reached" in done.stdout


@pytest.fixture
def rounding(host):
    """How far an alpha-weighted box may be from the reference: floats may tip a near tie."""
    return 1 if host.hdri else 0


@pytest.fixture(scope="session")
def filters():
    """An example of each filter in the registry, by name, made from its descriptor."""
    listing = subprocess.check_output([os.environ["GPUBOX_TEST_EXAMPLES"]], text=True)
    rows = (line.split("\t") for line in listing.splitlines())
    examples = {chain.split()[0]: Example(chain, count == "2") for count, chain in rows}
    assert examples["demons"].needs_pair and not examples["box"].needs_pair
    return examples
