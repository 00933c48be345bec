import os

import host
import pytest

pytest.register_assert_rewrite("pictures")


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """The environment of one profile for all, since GIMP's first start in a profile is slow."""
    return host.make_profile(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def running_gimp(tmp_path_factory, profile):
    with host.Gimp(tmp_path_factory.mktemp("gimp"), profile) as gimp:
        gimp.eval("0")
        yield gimp


@pytest.fixture
def gimp(running_gimp):
    running_gimp.take_log()
    yield running_gimp
    assert "CRITICAL" not in running_gimp.take_log()


def skip_without_operations():
    if not os.environ.get("GPUBOX_TEST_GEGL"):
        pytest.skip("the GEGL operations are not built")


@pytest.fixture
def operations():
    skip_without_operations()


@pytest.fixture(params=["procedure", "operation"] if host.MAJOR >= 3 else ["procedure"])
def way(request):
    """The name of the method of `Gimp` that applies a filter. 2.10 cannot script an operation."""
    if request.param == "operation":
        skip_without_operations()
    return request.param
