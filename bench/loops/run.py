"""Times one workload's Numba loops. See `loops` in bench/measure.lua for the arguments."""
import sys
import time

import numpy as np

sys.dont_write_bytecode = True
import kernels

DTYPES = {"u8": np.uint8, "i32": np.int32, "u32": np.uint32, "u64": np.int64,
          "f32": np.float32, "f64": np.float64}


def parse(word):
    dtype, source, *output = word.split(":")
    try:
        return DTYPES[dtype](source), output
    except ValueError:
        return np.fromfile(source, DTYPES[dtype]), output


def best_seconds(action):
    """By the same rule as for every other column."""
    times = []
    while len(times) < 5 or sum(times) < 0.3 or (len(times) < 30 and sum(times) < 2):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


kernel = getattr(kernels, sys.argv[1])
arguments = [parse(word) for word in sys.argv[2:]]
values = [value for value, _ in arguments]
kernel(*values)
for value, output in arguments:
    if output:
        value.tofile(output[0])
print(best_seconds(lambda: kernel(*values)))
