"""The count that ends a run of the tests never hides a failure."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "count_tests.py"


@pytest.mark.parametrize(
    ("result", "output", "line"),
    [
        ("OK", "1..3\nok 1 a\nok 2 b # SKIP why\nok 3 c\n", "2 passed, 0 failed, 1 skipped"),
        ("FAIL", "ok 1 a\nnot ok 2 b\nnot ok 3 c\n", "1 passed, 2 failed"),
        ("TIMEOUT", "ok 1 a\n", "1 passed, 1 failed"),
        ("ERROR", None, "0 passed, 1 failed"),
        ("OK", "okay, no TAP here\n", "1 passed, 0 failed"),
        (None, None, "0 passed, 1 failed"),
    ],
)
def test_count(tmp_path, result, output, line):
    if result:
        log = tmp_path / "meson-logs" / "testlog.json"
        log.parent.mkdir()
        log.write_text(json.dumps({"result": result, "stdout": output}) + "\n")
    done = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert done.stdout == line + "\n"
    assert (done.returncode == 0) == (" 0 failed" in line)
