import pytest

pytest.register_assert_rewrite("harness", "runner")

from runner import Runner  # noqa: E402


@pytest.fixture
def gpubox(tmp_path_factory, tmp_path, monkeypatch):
    """The command under test, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Runner(tmp_path_factory.mktemp("aside"))
