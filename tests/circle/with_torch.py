"""with_torch.py OUTPUT: pickles every trial, for generate.py."""

import pickle
import sys
from pathlib import Path

import torch

from built import built
from layers import layers
from networks import networks
from quantized import quantized

if __name__ == "__main__":
    trials = []
    with torch.no_grad():
        for family in [built, networks, layers, quantized]:
            torch.manual_seed(0)
            trials += family()
    Path(sys.argv[1]).write_bytes(pickle.dumps(trials))
