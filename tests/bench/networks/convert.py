"""Builds one seeded, untrained network, and writes it in one format.

Usage: convert.py FOLDER REQUEST. The request is JSON: `family` names a module, `sizes` has the arguments of its
`build`, and the rest are those of `write` in the module of the `format`.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

import keras

if __name__ == "__main__":
    request = json.loads(sys.argv[2])
    keras.utils.set_random_seed(1)
    network = import_module(request.pop("family")).build(**request.pop("sizes"))
    import_module(f"to_{request.pop('format')}").write(Path(sys.argv[1]), network, **request)
