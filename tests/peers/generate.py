"""Writes the differential cases, with LiteRT's answers, to a file that tests/support/cases.js reads."""

import argparse
import importlib
import pkgutil
import re
import sys
from collections import Counter
from pathlib import Path

import families
from audit import AuditError
from case_builder import build_case
from case_file import encode_cases
from compact import compact
from litert import LiteRtError
from rows import Row


def all_rows() -> list[Row]:
    modules = sorted(module.name for module in pkgutil.iter_modules(families.__path__))
    rows = [row for name in modules for row in importlib.import_module(f"families.{name}").ROWS]
    if repeated := [name for name, count in Counter(row.name for row in rows).items() if count > 1]:
        sys.exit("\n".join(["These rows appear twice:", *repeated]))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_file", type=Path)
    parser.add_argument("--compact", action="store_true", help="only the subset that is committed as a fixture")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the cases whose names match")
    parser.add_argument("--verbose", action="store_true", help="name each case first, to find one that aborts LiteRT")
    arguments = parser.parse_args()

    rows = compact(all_rows()) if arguments.compact else all_rows()
    cases, failures = [], []
    for row in (row for row in rows if re.search(arguments.only, row.name)):
        if arguments.verbose:
            print(row.name, flush=True)
        try:
            cases.append(build_case(row))
        except (LiteRtError, AuditError) as error:
            failures.append(f"{row.name}\n    {error}")
    if failures:
        sys.exit("\n".join([*failures, f"{len(failures)} rows gave no case, so nothing was written."]))
    if not cases:
        sys.exit(f"No case matches {arguments.only}")

    size = arguments.out_file.write_bytes(encode_cases(cases))
    print(f"Wrote {len(cases)} cases ({size / 1000:.0f} KB) to {arguments.out_file}. Expected values are from:")
    for source, count in Counter(case.source.split(",")[0] for case in cases).most_common():
        print(f"{count:7} {source}")


if __name__ == "__main__":
    main()
