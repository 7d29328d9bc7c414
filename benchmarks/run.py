"""Time whole reportgen processes against the script that an analyst would write instead.

Usage: python benchmarks/run.py [--data DIR] [--repeats N] [--seconds S] [--without-spark] [CASE...]

It needs `pip install ".[bench]"`.

The synthetic files are made on first use and take about 4 GB. Within each repeat the commands run in turn, so that
a change in the machine's speed falls on all of them. Memory is the peak of the sum of all processes' resident sets.
The Spark cases need Java and the extra `spark`, and run with the default heap.
"""

import argparse
import compileall
import contextlib
import importlib.util
import json
import math
import re
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

HERE = Path(__file__).parent
REPORTGEN = [sys.executable, "-m", "reportgen"]
MASTER = "local[2]"
PLAIN = {"title": "Portfolio", "outcome": "y", "models": {"champion": "score"}}
RICH = {
    "models": {"champion": "score", "challenger": "challenger"},
    "period": "month",
    "segments": ["region"],
    "features": ["income", "utilisation"],
}
BRIEF = {"report": "business", "economics": {"cost_per_action": 1, "value_per_event": 20, "budget": 500_000}}
MONITORED = {"report": "monitoring", "baseline": {"from": "2026-01", "to": "2026-03"}}
AMOUNT = {"outcome": {"column": "y", "kind": "amount"}}
LGD = {"outcome": {"column": "y", "kind": "lgd"}}
CLASSES = ["low", "middle", "high"]
CLASS = {
    "outcome": {"column": "y", "kind": "class", "classes": CLASSES},
    "models": {"champion": {"columns": {name: f"p_{name}" for name in CLASSES}}},
}
DAILY = {
    "report": "monitoring",
    "period": {"column": "day", "frequency": "daily"},
    "baseline": {"from": "2025-01-01", "to": "2025-03-31"},
    "segments": ["region"],
}


@dataclass(frozen=True)
class Case:
    file: str | None
    config: dict[str, object] | None = None
    """None for the baseline script."""
    against: str | None = None
    target: float | None = None
    on_spark: bool = False
    """With no config, Spark's own GROUP BY."""
    runs: list[tuple[float, float, float]] = field(default_factory=list)


CASES = {
    "help": Case(None),
    "baseline-10k": Case("10000.csv"),
    "plain-10k": Case("10000.csv", PLAIN, "baseline-10k", 0.85),
    "daily-730": Case("292000-days.csv", PLAIN | DAILY),
    "baseline-1m": Case("1000000.csv"),
    "plain-1m": Case("1000000.csv", PLAIN, "baseline-1m", 0.7),
    "amount-1m": Case("1000000-amount.csv", PLAIN | AMOUNT, "plain-1m", 1.5),
    "lgd-1m": Case("1000000-lgd.csv", PLAIN | LGD, "plain-1m", 1.5),
    "class-1m": Case("1000000-class.csv", PLAIN | CLASS, "plain-1m", 1.5),
    "brief-1m": Case("1000000-branches.csv", PLAIN | BRIEF),
    "split-1m": Case("1000000-branches.csv", PLAIN | BRIEF | {"split": "branch"}, "brief-1m", 15),
    "baseline-10m": Case("10000000.csv"),
    "plain-10m": Case("10000000.csv", PLAIN, "baseline-10m", 0.25),
    "rich-10m": Case("10000000.csv", PLAIN | RICH, "plain-10m", 2),
    "monitoring-10m": Case("10000000.csv", PLAIN | RICH | MONITORED, "plain-10m", 2),
    "plain-100m": Case("100000000.parquet", PLAIN, "plain-10m", 10),
    "group-by-10m": Case("10000000.parquet", on_spark=True),
    "spark-10m": Case("10000000.parquet", PLAIN, "group-by-10m", 2, on_spark=True),
    "spark-rich-10m": Case("10000000.parquet", PLAIN | RICH, "spark-10m", 5, on_spark=True),
    "group-by-100m": Case("100000000.parquet", on_spark=True),
    "spark-100m": Case("100000000.parquet", PLAIN, "group-by-100m", 2, on_spark=True),
}


def command(name: str, case: Case, folder: Path) -> list[str]:
    if case.file is None:
        return [*REPORTGEN, "--help"]
    file = folder / case.file
    if not file.exists():
        unfinished = file.with_stem("unfinished")
        rows, *more = file.stem.split("-")
        subprocess.run([sys.executable, HERE / "portfolio.py", rows, unfinished, *more], check=True)
        unfinished.rename(file)
    if case.on_spark and case.config is None:
        return [sys.executable, str(HERE / "group_by.py"), str(file), MASTER]
    if case.config is None:
        return [sys.executable, str(HERE / "baseline.py"), str(file), str(folder / f"{name}.pdf")]
    source = {"spark": {"path": case.file, "master": MASTER}} if case.on_spark else case.file
    (folder / f"{name}.yaml").write_text(json.dumps(case.config | {"datasets": {"portfolio": source}}))
    shutil.rmtree(folder / name, ignore_errors=True)
    return [*REPORTGEN, "build", str(folder / f"{name}.yaml"), "--out", str(folder / name)]


def measured(arguments: list[str]) -> tuple[float, float, float]:
    """Seconds, megabytes at the peak, and the CPU seconds of all its processes."""
    started, peak = time.perf_counter(), 0
    used = {}
    process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            used |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        time.sleep(0.025)
    if process.returncode:
        sys.exit(process.stderr.read().decode())
    return time.perf_counter() - started, peak / 1e6, sum(used.values())


def row(name: str, case: Case, folder: Path) -> str:
    def seconds(of: Case) -> float:
        return statistics.median(run[0] for run in of.runs)

    other = CASES.get(case.against or "")
    ratio = f"{seconds(case) / seconds(other):.2f} of `{case.against}` ({case.target})" if other and other.runs else ""
    files = [folder / name / file for file in ("report.pdf", "report.html") if case.config]
    sizes = " / ".join(f"{file.stat().st_size / 1000:.0f}" for file in files)
    if case.on_spark and case.config:
        groups = re.findall(r"-- groups: (\d+)", (folder / name / "manifest.json").read_text("utf-8"))
        sizes += f" ({sum(map(int, groups)):,} groups)"
    cpu = statistics.median(run[2] for run in case.runs)
    peak = max(run[1] for run in case.runs)
    return f"| `{name}` | {len(case.runs)} | {seconds(case):.2f} | {cpu:.1f} | {ratio} | {peak:,.0f} | {sizes} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=HERE / "data")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=math.inf, help="after which a case is not repeated")
    parser.add_argument("--without-spark", action="store_true")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=" ".join(CASES))
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    chosen = {name: case for name, case in CASES.items() if name in given.cases or not given.cases}
    chosen = {name: case for name, case in chosen.items() if not (case.on_spark and given.without_spark)}
    given.data.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(importlib.util.find_spec("reportgen").origin).parent, quiet=1)  # as installing does
    for _ in range(given.repeats):
        for name, case in chosen.items():
            if sum(run[0] for run in case.runs) >= given.seconds:
                continue
            case.runs.append(measured(command(name, case, given.data)))
            print(f"{name}: {case.runs[-1][0]:.2f} s, {case.runs[-1][1]:,.0f} MB", file=sys.stderr)
    print("| Case | Runs | Seconds | CPU seconds | Ratio (target) | Peak MB | PDF / HTML, KB |\n" + "|---" * 7 + "|")
    print(*(row(name, case, given.data) for name, case in chosen.items()), sep="\n")


if __name__ == "__main__":
    main()
