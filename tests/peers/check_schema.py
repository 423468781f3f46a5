"""
Checks that every table, field, enum and union of schema/tflite.fbs agrees with LiteRT's; ours may declare fewer.

LiteRT ships only the Python that flatc generated from its schema. So this has flatc generate Python from ours too, and
compares what the two sets of accessors read.
"""

import argparse
import ast
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ai_edge_litert import schema_py_generated

OUR_SCHEMA = Path(__file__).resolve().parents[2] / "schema" / "tflite.fbs"


def generate_python(schema: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["flatc", "--python", "--gen-onefile", "--no-warnings", "-o", folder, schema], check=True)
        (generated,) = Path(folder).rglob("*_generated.py")
        return generated.read_text()


def declarations(source: str) -> dict[str, str]:
    """Describes each declaration under its name: "Padding", "Padding.SAME", "Tensor", "Tensor.Shape"."""
    found = {}
    for definition in ast.parse(source).body:
        if isinstance(definition, ast.ClassDef):
            is_table = any(getattr(member, "name", None) == "Init" for member in definition.body)
            found[definition.name] = "a table" if is_table else "an enum or union"
            members = fields(definition) if is_table else enum_values(definition)
            found |= {f"{definition.name}.{name}": description for name, description in members}
    identifier = re.search(r'BufferHasIdentifier\(buf, offset, (b".*?")', source)
    found["file_identifier"] = ast.literal_eval(identifier[1]).decode() if identifier else "none"
    return found


def enum_values(enum: ast.ClassDef) -> Iterator[tuple[str, str]]:
    for member in enum.body:
        if isinstance(member, ast.Assign):
            yield ast.unparse(member.targets[0]), ast.unparse(member.value)


def fields(table: ast.ClassDef) -> Iterator[tuple[str, str]]:
    methods = {member.name: member for member in table.body if isinstance(member, ast.FunctionDef)}
    for name, method in methods.items():
        code = ast.unparse(method)
        offset = re.search(r"_tab\.Offset\((\d+)\)", code)
        vector_helper = re.fullmatch(r"(\w+)(AsNumpy|Length|IsNone)", name)
        if offset and not (vector_helper and vector_helper[1] in methods):
            # A vtable starts with two 16-bit sizes.
            slot = int(offset[1]) // 2 - 2
            if "_tab.Vector(" in code:
                yield name, f"slot {slot}, [{element_type(code)}]"
            else:
                yield name, f"slot {slot}, {element_type(code)}, default {ast.unparse(method.body[-1].value)}"


def element_type(accessor: str) -> str:
    for pattern in [r"_tab\.Get\(flatbuffers\.number_types\.(\w+)Flags", r"_tab\.(String|Union)\(", r"obj = (\w+)\(\)"]:
        if found := re.search(pattern, accessor):
            return found[1]
    raise ValueError(f"flatc wrote an accessor of an unknown form:\n{accessor}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schema", type=Path, nargs="?", default=OUR_SCHEMA)
    schema = parser.parse_args().schema

    ours = declarations(generate_python(schema))
    theirs = declarations(Path(schema_py_generated.__file__).read_text())
    if not any(description.startswith("slot") for description in ours.values()):
        sys.exit(f"Found no fields in what flatc generated from {schema}")
    differences = [
        f"{name}: ours is {description}; LiteRT's is {theirs.get(name, 'absent')}"
        for name, description in ours.items()
        if theirs.get(name) != description
    ]
    if differences:
        sys.exit("\n".join(differences))
    print(f"All {len(ours)} declarations of {schema.name} agree with LiteRT's schema.")


if __name__ == "__main__":
    main()
