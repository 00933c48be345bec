"""Adds up the test cases in meson's logs, where one test program holds many."""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path

TAP_CASE = re.compile(r"^(not )?ok\b(.*)$", re.MULTILINE)
TAP_EXCUSE = re.compile(r"#\s*(skip|todo)", re.IGNORECASE)
OUTCOMES = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}


def count_program(result: str, output: str) -> Counter[str]:
    """Counts one program's cases. A crash or a time-out is a failure, whatever it printed."""
    counts: Counter[str] = Counter()
    for failed, rest in TAP_CASE.findall(output):
        counts["skipped" if TAP_EXCUSE.search(rest) else "failed" if failed else "passed"] += 1
    outcome = OUTCOMES.get(result, "failed")
    if not counts or (outcome == "failed" and not counts["failed"]):
        counts[outcome] += 1
    return counts


def count_build(folder: Path) -> Counter[str]:
    """Counts a build's cases. A build that ran no test is a failure."""
    counts: Counter[str] = Counter()
    log = folder / "meson-logs" / "testlog.json"
    for line in log.read_text(encoding="utf-8").splitlines() if log.exists() else []:
        program = json.loads(line)
        counts += count_program(program["result"], program.get("stdout") or "")
    if not counts:
        print(f"{folder}: no test ran", file=sys.stderr)
        counts["failed"] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, metavar="BUILD_DIR")
    parser.add_argument("--failed", type=int, default=0, help="other failures to add")
    arguments = parser.parse_args()

    total = sum(map(count_build, arguments.builds), Counter(failed=arguments.failed))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
