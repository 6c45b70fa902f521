"""Times NumPy and numexpr, or CuPy, for run.lua.

Usage: peer.py FOLDER numpy|cupy SECONDS. Each line of FOLDER/requests is `load` and the names of
inputs, or `time`, NumPy's code and perhaps numexpr's, with tabs between. Each gets a line in reply.
"""
import contextlib
import importlib
import statistics
import sys
import time
import timeit

import numpy

folder, library, budget = sys.argv[1], sys.argv[2], float(sys.argv[3])
np = importlib.import_module(library)
numpy.seterr(all="ignore")
on_gpu = library == "cupy"
try:
    import numexpr
except ImportError:
    numexpr = None
names = {"np": np, "numexpr": numexpr, "generator": np.random.default_rng()}


def median_seconds(code):
    """By the same rule as in run.lua."""
    timer = timeit.Timer(code, globals=names)

    def run(count):
        start = time.perf_counter()
        timer.timeit(count)
        if on_gpu:
            np.cuda.Device().synchronize()
        return (time.perf_counter() - start) / count

    run(1)
    count, times = int(2e-4 / run(1)) + 1, []
    while len(times) < 3 or sum(times) * count < budget:
        times.append(run(count))
    return statistics.median(times)


def widened(name):
    """The result is checked in the wider types, which do not drift or wrap."""
    value = names[name]
    is_array = isinstance(value, np.ndarray) and name != "out"
    kind = value.dtype.kind if is_array else None
    return value.astype("f8" if kind == "f" else "i8") if kind in ("f", "i", "u") else value


def measure(code, fused=None):
    used = {name: widened(name) for name in compile(code, "", "eval").co_names if name in names}
    result = eval(code.replace("out=out", ""), used)
    numpy.save(f"{folder}/result.npy", np.asnumpy(result) if on_gpu else result)
    del result, used
    times = {library: median_seconds(code)}
    if fused and numexpr and not on_gpu:
        # It refuses some types.
        with contextlib.suppress(NotImplementedError, SystemError):
            times["numexpr"] = median_seconds(f"numexpr.evaluate({fused!r})")
    best = min(times, key=times.get)
    return f"{best} {times[best]}"


print(f"{library} {np.__version__}" + (f", numexpr {numexpr.__version__}" if numexpr else ""), flush=True)
with open(f"{folder}/requests") as requests:
    for request in requests:
        verb, *words = request.rstrip("\n").split("\t")
        if verb == "load":
            names.update({name: np.asarray(numpy.load(f"{folder}/{name}.npy")) for name in words})
        print("loaded" if verb == "load" else measure(*words), flush=True)
