"""peers.py cupy|numba COUNT CALLS LAUNCHES: does the jobs of run.lua, and prints their seconds."""
import math
import sys
from pathlib import Path

import numpy as np

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))
from timing import best_seconds

COUNT, CALLS, LAUNCHES = map(int, sys.argv[2:])
BLOCK = 256
GRID = (COUNT + BLOCK - 1) // BLOCK
FACTOR = np.float32(3)

AXPY = """
extern "C" __global__ void axpy(float *to, float a, const float *from, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = a * from[i] + to[i];
}"""


def make_arrays(to_device):
    """x, y, out, tiny and few"""
    return [to_device(np.full(count, value, np.float32))
            for count, value in ((COUNT, 0.5), (COUNT, 2), (COUNT, 0), (32, 0), (32, 1))]


def time(name, action, wait, read, want):
    got = float(read(action()))
    assert math.isclose(got, want, rel_tol=1e-4), f"{name} gave {got}, not {want}"
    calls = LAUNCHES if name == "launch" else CALLS

    def batch():
        for _ in range(calls):
            action()
        wait()

    print(name, best_seconds(batch) / calls, flush=True)


def time_cupy():
    import cupy as cp
    x, y, out, tiny, few = make_arrays(cp.asarray)
    axpy, wait = cp.RawKernel(AXPY, "axpy"), cp.cuda.Device().synchronize
    large, small = (out, FACTOR, x, np.int32(COUNT)), (tiny, FACTOR, few, np.int32(32))
    time("copy", lambda: cp.copyto(out, y), wait, lambda _: out[-1], 2)
    time("axpy", lambda: axpy((GRID,), (BLOCK,), large), wait, lambda _: out[-1], 3.5)
    time("launch", lambda: axpy((1,), (32,), small), wait, lambda _: tiny[-1], 3)
    time("fused", lambda: cp.sin(x) * y + x * x + 1, wait, lambda z: z[-1],
         math.sin(0.5) * 2 + 1.25)
    # As ours do, these bring their result to the host.
    time("sum", lambda: float(x.sum()), wait, float, COUNT / 2)
    time("max", lambda: float(x.max()), wait, float, 0.5)
    time("dot", lambda: float(x.dot(y)), wait, float, COUNT)


def time_numba():
    global cuda  # where Numba's simulator looks for it
    from numba import cuda

    @cuda.jit
    def axpy(to, a, source):
        i = cuda.grid(1)
        if i < to.size:
            to[i] = a * source[i] + to[i]

    x, y, out, tiny, few = make_arrays(cuda.to_device)
    large, wait = axpy[GRID, BLOCK], cuda.synchronize
    time("copy", lambda: out.copy_to_device(y), wait, lambda _: out[COUNT - 1], 2)
    time("axpy", lambda: large(out, FACTOR, x), wait, lambda _: out[COUNT - 1], 3.5)
    small = axpy[1, 32]
    time("launch", lambda: small(tiny, FACTOR, few), wait, lambda _: tiny[31], 3)
    total = cuda.reduce(lambda a, b: a + b)
    time("sum", lambda: total(x), wait, float, COUNT / 2)


{"cupy": time_cupy, "numba": time_numba}[sys.argv[1]]()
