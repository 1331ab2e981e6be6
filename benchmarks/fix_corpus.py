"""Measures `check --fix` on folders of programs, which are copied first and never run.

    python benchmarks/fix_corpus.py CORPUS [CORPUS ...]

The outcome is judged apart from the fixer's own check: by CPython's parser, by ruff's undefined
names (F821), and by running the command again.
"""

import argparse
import ast
import json
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from unittest import mock

from tuneaudit.fixes import FIXABLE, planner
from tuneaudit.lint.program import Task, check_program
from tuneaudit.lint.settings import Settings
from tuneaudit.static.sources.project import Project

LEAKS = ("TUN101", "TUN102", "TUN103", "TUN105")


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


def cost(corpus: Path) -> None:
    """The share of a check's CPU time that goes into `fixable`, start-up aside."""
    planning, findings_of = [], planner.findings_of

    def timed(*arguments):
        start = time.process_time()
        findings = findings_of(*arguments)
        planning.append(time.process_time() - start)
        return findings

    project, start = Project(), time.process_time()
    with mock.patch.object(planner, "findings_of", timed):
        for path in project.files(corpus.resolve()):
            check_program(Task.under(Settings(), path, insist=False), project)
    total = time.process_time() - start
    print(f"`fixable`: {sum(planning):.2f} of {total:.2f} CPU s, in {len(planning)} files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    for corpus in parser.parse_args().corpora:
        print(f"== {corpus}")
        cost(corpus)
        with tempfile.TemporaryDirectory() as folder:
            outcome(corpus, Path(folder).resolve() / "copy")


if __name__ == "__main__":
    main()
