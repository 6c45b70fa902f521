"""The rule of bench/statistics.lua, for the peers."""
import time


def best_seconds(action):
    times = []
    while len(times) < 5 or sum(times) < 0.3 or (len(times) < 30 and sum(times) < 2):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)
