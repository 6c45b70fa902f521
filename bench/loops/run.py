"""Times one workload's Numba loops. See `loops` in bench/measure.lua for the arguments."""
import sys
from pathlib import Path

import numpy as np

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))
import kernels
from timing import best_seconds

DTYPES = {"u8": np.uint8, "i32": np.int32, "u32": np.uint32, "u64": np.int64,
          "f32": np.float32, "f64": np.float64}


def parse(word):
    dtype, source, *output = word.split(":")
    try:
        return DTYPES[dtype](source), output
    except ValueError:
        return np.fromfile(source, DTYPES[dtype]), output


kernel = getattr(kernels, sys.argv[1])
arguments = [parse(word) for word in sys.argv[2:]]
values = [value for value, _ in arguments]
kernel(*values)
for value, output in arguments:
    if output:
        value.tofile(output[0])
print(best_seconds(lambda: kernel(*values)))
