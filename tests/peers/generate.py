"""Writes the differential cases, with their peers' answers, to a file that tests/support/cases.js reads."""

import argparse
import importlib
import pkgutil
import re
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import coverage
from audit import AuditError
from case_builder import build_case
from case_file import Case, encode_cases
from compact import compact
from litert import LiteRtError
from programs import converted, program
from programs.builder import build_program


def collect(package: str, table: str) -> list[Any]:
    """Joins the lists of that name in all of a package's modules."""
    modules = sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    return [entry for name in modules for entry in getattr(importlib.import_module(f"{package}.{name}"), table)]


def builders(only_compact: bool) -> dict[str, Callable[[], Case]]:
    """By the name of the case that each gives."""
    kinds = [
        (collect("families", "ROWS"), compact, build_case),
        (collect("programs.families", "PROGRAMS"), program.compact, build_program),
        (converted.models(), converted.compact, converted.build_case),
    ]
    names = Counter(entry.name for entries, _, _ in kinds for entry in entries)
    if repeated := [name for name, count in names.items() if count > 1]:
        sys.exit("\n".join(["These cases appear twice:", *repeated]))
    return {
        entry.name: partial(build, entry)
        for entries, choose, build in kinds
        for entry in (choose(entries) if only_compact else entries)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_file", type=Path)
    parser.add_argument("--compact", action="store_true", help="only the subset that is committed as a fixture")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the cases whose names match")
    parser.add_argument("--verbose", action="store_true", help="name each case first, to find one that aborts LiteRT")
    arguments = parser.parse_args()

    cases, failures = [], []
    for name, build in builders(arguments.compact).items():
        if not re.search(arguments.only, name):
            continue
        if arguments.verbose:
            print(name, flush=True)
        try:
            cases.append(build())
        except (LiteRtError, AuditError) as error:
            failures.append(f"{name}\n    {error}")
    if failures:
        sys.exit("\n".join([*failures, f"{len(failures)} cases failed, so nothing was written."]))
    if not cases:
        sys.exit(f"No case matches {arguments.only}")
    if not arguments.only:
        coverage.check(cases)

    size = arguments.out_file.write_bytes(encode_cases(cases))
    print(f"Wrote {len(cases)} cases ({size / 1000:.0f} KB) to {arguments.out_file}. Expected values are from:")
    for source, count in Counter(case.source.split(",")[0] for case in cases).most_common():
        print(f"{count:7} {source}")


if __name__ == "__main__":
    main()
