"""Measures `check --fix` on folders of programs, which are copied first and never run.

    python benchmarks/fix_corpus.py CORPUS [CORPUS ...]

The outcome is judged apart from the fixer's own check: by CPython's parser, by ruff's undefined
names (F821), and by running the command again.
"""

import argparse
import ast
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from tuneaudit.fixes import FIXABLE
from tuneaudit.static.sources.project import Project

LEAKS = ("TUN101", "TUN102", "TUN103", "TUN105")
SCRIPT = Path(__file__).resolve().parents[1] / "fixtures" / "fixes" / "after_split" / "scaler.py"
CHECK = """\
import sys
from tuneaudit.cli import main
main(["check", "--isolated", "--no-cache", sys.argv[1]])
"""
NO_OFFERS = "import tuneaudit.fixes; tuneaudit.fixes.FIXABLE = frozenset()"


def tool(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)


def check(folder: Path, *options: str) -> tuple[list[dict], str]:
    common = ("--isolated", "--no-cache", "--notes", "--output-format", "json")
    result = tool("tuneaudit", "check", folder, *common, *options)
    if result.returncode > 1:
        raise SystemExit(result.stderr)
    return json.loads(result.stdout), result.stderr


def tallied(findings: list[dict]) -> Counter[tuple[str, str]]:
    return Counter((finding["filename"], finding["code"]) for finding in findings)


def undefined(folder: Path) -> set[tuple[str, str]]:
    options = ("--isolated", "--no-cache", "--select", "F821", "--output-format", "json")
    found = json.loads(tool("ruff", "check", *options, folder).stdout)
    return {(item["filename"], item["message"]) for item in found if item["code"] == "F821"}


def unparsed(files: list[Path]) -> Counter[Path]:
    failures = Counter[Path]()
    for path in files:
        for cell in Project().read(path).cells:
            try:
                with warnings.catch_warnings(action="ignore"):
                    ast.parse(cell.code)
            except SyntaxError:
                failures[path] += 1
    return failures


def outcome(corpus: Path, copy: Path) -> None:
    shutil.copytree(corpus, copy, ignore=shutil.ignore_patterns(".*"))
    (before, _), names = check(copy), undefined(copy)
    files = sorted({Path(finding["filename"]) for finding in before if finding["code"] in FIXABLE})
    original, errors = [path.read_bytes() for path in files], unparsed(files)
    after, warned = check(copy, "--fix")
    once = [path.read_bytes() for path in files]
    check(copy, "--fix")
    offered = tallied([finding for finding in before if finding["fixable"]])
    gone = tallied(before) - tallied(after)
    print(f"{'':8}{'findings':>9}{'fixable':>9}{'gone':>9}")
    for label, codes in [*((code, [code]) for code in sorted(FIXABLE)), ("leaks", LEAKS)]:
        counts = (tallied(before), offered, gone)
        row = (sum(n for (_, code), n in each.items() if code in codes) for each in counts)
        print(f"{label:8}" + "".join(f"{count:9}" for count in row))
    print("files changed:", sum(old != new for old, new in zip(original, once, strict=True)))
    print("offered, but still there:", dict(offered - gone), warned)
    print("new findings:", dict(tallied(after) - tallied(before)))
    print("new syntax errors:", dict(unparsed(files) - errors))
    print("new undefined names:", undefined(copy) - names)
    print(
        "changed again:", [p for p, old in zip(files, once, strict=True) if p.read_bytes() != old]
    )


def cost(target: Path, rounds: int) -> None:
    """What `fixable` adds to a whole process: the least CPU time of several turns each."""

    def seconds(setup: str) -> float:
        start = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-c", f"{setup}\n{CHECK}", target]
        subprocess.run(command, capture_output=True, env=environment)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(start[:2])

    with tempfile.TemporaryDirectory() as bytecode:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        turns = [(seconds(""), seconds(NO_OFFERS)) for _ in range(rounds)]
    offering, bare = map(min, zip(*turns, strict=True))
    print(f"{target.name}: {offering:.3f} CPU s, {bare:.3f} without ({offering / bare - 1:+.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=12, help="of timing; 0 for none")
    options = parser.parse_args()
    if options.rounds:
        cost(SCRIPT, options.rounds * 4)
    for corpus in options.corpora:
        print(f"== {corpus}")
        if options.rounds:
            cost(corpus, options.rounds)
        with tempfile.TemporaryDirectory() as folder:
            outcome(corpus, Path(folder).resolve() / "copy")


if __name__ == "__main__":
    main()
