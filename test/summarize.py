"""Adds up the steps of `./dev test`, and fails if any of them did.

Each step leaves its exit status in NAME.status, and a test runner also leaves a
JUnit report in NAME.xml. A step without a report counts as one test.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    # The second form is ctest's.
    if case.find("skipped") is not None or case.get("status") == "disabled":
        return "skipped"
    return "passed"


def count_step(status_file: Path) -> Counter[str]:
    report = status_file.with_suffix(".xml")
    if report.exists():
        counts = Counter(map(outcome, ElementTree.parse(report).iter("testcase")))
    else:
        counts = Counter()
    if status_file.read_text().strip() != "0":
        # A runner can also fail outside any test.
        counts["failed"] = max(counts["failed"], 1)
    elif not report.exists():
        counts["passed"] = 1
    return counts


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped"))


def main(reports: Path) -> int:
    total: Counter[str] = Counter()
    for status_file in sorted(reports.glob("*.status")):
        counts = count_step(status_file)
        print(f"{status_file.stem:14}{describe(counts)}")
        total += counts
    print(describe(total))
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
