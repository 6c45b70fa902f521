"""Times NumPy and numexpr, or CuPy, for peer.lua.

Usage: peer.py FOLDER numpy|cupy SECONDS. Each line of FOLDER/requests is the name of one of the
last four functions here and its arguments, with tabs between. Each gets a line in reply.
"""
import contextlib
import importlib
import itertools
import statistics
import sys
import time
import timeit
import warnings

import numpy

folder, library, budget = sys.argv[1], sys.argv[2], float(sys.argv[3])
np = importlib.import_module(library)
warnings.simplefilter("ignore")
on_gpu = library == "cupy"
try:
    import numexpr
except ImportError:
    numexpr = None
names = {"np": np, "numexpr": numexpr, "generator": np.random.default_rng(),
         "path": f"{folder}/written.npy", "saved": f"{folder}/x.npy"}


def median_seconds(code, budget=budget):
    """By the same rule as in run.lua."""
    timer = timeit.Timer(code, globals=names)

    def run(count):
        start = time.perf_counter()
        timer.timeit(count)
        if on_gpu:
            np.cuda.Device().synchronize()
        return (time.perf_counter() - start) / count

    first = run(1)
    if first > 10 * budget:
        return min(first, run(1))
    count, times = int(1e-4 / run(1)) + 1, []
    while len(times) < 3 or sum(times) * count < budget:
        times.append(run(count))
    return statistics.median(times)


def widened(name):
    """The result is checked in the wider types, which do not drift or wrap."""
    value = names[name]
    kind = value.dtype.kind if isinstance(value, np.ndarray) else None
    return value.astype("f8" if kind == "f" else "i8") if kind in ("f", "i", "u") else value


def load(name):
    names[name] = np.asarray(numpy.load(f"{folder}/{name}.npy"))
    if name == "x":
        names["bytes"] = names[name].tobytes()


def check(code):
    if "frombuffer" in code:
        code = "x"
    used = {name: widened(name) for name in compile(code, "", "eval").co_names if name in names}
    result, ours = eval(code, used), numpy.load(f"{folder}/our.npy")
    result = np.asnumpy(result) if on_gpu else numpy.asarray(result)
    if ours.shape != result.shape:
        return False
    if ours.dtype.kind != "f":
        return numpy.array_equal(ours, result.astype(ours.dtype))
    is_single = "f4" in (ours.dtype, names["x"].dtype)
    tolerance = 1e-3 if result.dtype == "f2" else 1e-5 if is_single else 1e-9
    return numpy.allclose(ours, result, tolerance, tolerance / 10, equal_nan=True)


def pause():
    """Lasts until this process is idle, and tells whether it was not: a BLAS's threads spin."""
    for turn in itertools.count():
        start = time.process_time()
        time.sleep(1e-3)
        if time.process_time() - start < 3e-4:
            return turn > 0


def least_seconds(code, fused=None):
    seconds = median_seconds(code)
    if fused and numexpr and not on_gpu:
        # It refuses some types.
        with contextlib.suppress(NotImplementedError, SystemError, TypeError, ValueError):
            seconds = min(seconds, median_seconds(f"numexpr.evaluate({fused!r})"))
    # Threads that have just woken may share a core for a while.
    if pause():
        seconds = min(seconds, median_seconds(code, 0.3))
        pause()
    return seconds


print(f"{library} {np.__version__}" + (f", numexpr {numexpr.__version__}" if numexpr else ""), flush=True)
with open(f"{folder}/requests") as requests:
    for request in requests:
        verb, *words = request.rstrip("\n").split("\t")
        print({"load": load, "check": check, "pause": pause, "time": least_seconds}[verb](*words), flush=True)
