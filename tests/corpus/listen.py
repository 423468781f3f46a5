"""Prints LiteRT's scores for each window of the float32 samples on the standard input: listen.py MODEL HOP"""

import json
import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter

interpreter = Interpreter(sys.argv[1])
interpreter.allocate_tensors()
(waveform,), (output,) = interpreter.get_input_details(), interpreter.get_output_details()
samples = np.frombuffer(sys.stdin.buffer.read(), "<f4")
length, hop = waveform["shape"][-1], int(sys.argv[2])

padded = np.pad(samples, (0, (length - len(samples)) % hop))
scores = []
for window in np.lib.stride_tricks.sliding_window_view(padded, length)[::hop]:
    interpreter.set_tensor(waveform["index"], window.copy())
    interpreter.invoke()
    scores.append(interpreter.get_tensor(output["index"]).ravel().tolist())
json.dump(scores, sys.stdout)
