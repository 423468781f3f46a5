"""Checks both of our schemas against Samsung's, since both read Circle files. It needs flatc on PATH."""

import sys
from pathlib import Path

import circle_schema

from check_schema import OUR_SCHEMA, declarations, generate_python

# What tflite.fbs says and Circle's schema does not.
TFLITE_ONLY = {
    "file_identifier",
    "BlockwiseQuantization.BlockShape",
    "FullyConnectedOptions.QuantSpec",
    "MultiAxisQuantization",
    "QuantizationDetails.BlockwiseQuantization",
    "QuantizationDetails.MultiAxisQuantization",
    *(f"TensorType.{name}" for name in ["FLOAT8_E4M3FN", "FLOAT8_E5M2", "INT2", "UINT4"]),
}


def samsungs(version: str) -> dict[str, str]:
    files = (Path(circle_schema.__file__).parent / version / "circle").glob("*.py")
    return declarations("\n".join(file.read_text() for file in files))


def main() -> None:
    old, theirs = samsungs("v0_6"), samsungs("v0_10")
    theirs |= {name: description for name, description in old.items() if "DataFormat" in name}
    theirs["BatchMatMulOptions.AdjX"] = theirs["BatchMatMulOptions.AdjointLhs"]
    theirs["BatchMatMulOptions.AdjY"] = theirs["BatchMatMulOptions.AdjointRhs"]
    for schema, expected in [(OUR_SCHEMA.with_name("circle.fbs"), set()), (OUR_SCHEMA, TFLITE_ONLY)]:
        ours = declarations(generate_python(schema))
        different = {name for name, description in ours.items() if theirs.get(name) != description}
        if wrong := sorted(different ^ expected):
            sys.exit("\n".join(f"{name}: ours is {ours.get(name)}; Samsung's is {theirs.get(name)}" for name in wrong))
        print(f"{len(ours) - len(different)} of {len(ours)} declarations of {schema.name} agree with circle-schema.")


if __name__ == "__main__":
    main()
