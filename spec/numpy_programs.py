"""Writes seeded random array programs as Lua, with what NumPy makes of them as .npy files.

Usage: numpy_programs.py FOLDER SEED COUNT

Each operation is computed in the type that docs/arrays.md gives it, so NumPy 1 serves as well as 2.
"""
import random
import sys

import numpy as np

DTYPES = dict(bool="?", i8="i1", u8="u1", i16="i2", u16="u2", i32="i4", u32="u4", i64="i8", u64="u8",
              f32="f4", f64="f8")
LENGTHS = [0, 1, 1, 2, 2, 3, 3, 5, 7, 16, 17, 33, 64, 70, 130, 300, 1025, 4000, 40000]
MOST_ELEMENTS = 90000

folder, seed, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
choose, draw = random.Random(seed), np.random.RandomState(seed)
files = 0


def save(array):
    """In any of the forms that a file may have."""
    global files
    files += 1
    stored = array.astype(array.dtype.newbyteorder(choose.choice("<>")), order=choose.choice("CF"))
    with open(f"{folder}/{files}.npy", "wb") as file:
        np.lib.format.write_array(file, stored, version=(choose.randint(1, 3), 0))
    return f"load({files})"


def braces(items):
    return "{" + ", ".join(map(str, items)) + "}"


def some_shape(rank):
    while True:
        shape = [choose.choice(LENGTHS) for _ in range(rank)]
        if np.prod([length + 1.0 for length in shape]) <= MOST_ELEMENTS:
            return shape


def elements(shape, dtype):
    """Floats are eighths, so that most sums of them are exact in any order."""
    if dtype.kind == "f":
        values = np.array(draw.randint(-40, 40, shape) / 8, dtype)
        if values.size and choose.random() < 0.2:
            values.flat[draw.randint(0, values.size, 3)] = choose.choice([np.nan, np.inf, -np.inf])
        return values
    if dtype.kind == "b":
        return np.array(draw.rand(*shape) < choose.choice([0.01, 0.5, 0.99]))
    info = np.iinfo(dtype)
    low, high = choose.choice([(info.min, info.max), (max(info.min, -9), 9)])
    return np.array(draw.randint(low, high, shape, dtype))


def leaf(shape, dtype=None):
    """Perhaps a stepped and transposed view."""
    dtype = np.dtype(DTYPES[dtype or choose.choice([*DTYPES, "f32", "f64"])])
    if not shape or choose.random() < 0.5:
        value = elements(shape, dtype)
        return value, save(value)
    order = choose.sample(range(len(shape)), len(shape))
    steps = [choose.choice([1, 1, -1, 2]) for _ in shape]
    stored = elements([shape[axis] * abs(steps[axis]) for axis in order], dtype)
    back = [order.index(axis) for axis in range(len(shape))]
    ranges = ", ".join(f"{{nil, nil, {step}}}" for step in steps)
    return (stored.transpose(back)[tuple(slice(None, None, step) for step in steps)],
            f"{save(stored)}:transpose{braces(axis + 1 for axis in back)}:slice({ranges})")


def widened(dtype):
    return np.dtype("i4") if dtype.kind in "iu" and dtype.itemsize < 4 else dtype


def binary(shape, depth):
    x, left = expression(shape, depth - 1)
    if choose.random() < 0.3:
        number = choose.choice([2, 3, 0.5, -1.25])
        is_weak = x.dtype.kind == "f" or (x.dtype.kind != "b" and isinstance(number, int))
        y, right = np.array(number, x.dtype if is_weak else None), f"({number})"
    else:
        smaller = [choose.choice([length, length, 1]) for length in shape]
        y, right = expression(smaller[choose.randint(0, len(shape)):], depth - 1)
    dtype = np.promote_types(x.dtype, y.dtype)
    options = [("({} + {})", np.add, widened(dtype)), ("({} * {})", np.multiply, widened(dtype)),
               ("gpu.min({}, {})", np.minimum, dtype), ("gpu.max({}, {})", np.maximum, dtype)]
    if dtype.kind != "b":
        options.append(("({} - {})", np.subtract, widened(dtype)))
    if dtype.kind != "f":
        options += [("({} & {})", np.bitwise_and, dtype), ("({} ~ {})", np.bitwise_xor, dtype)]
    if dtype.kind == "f" and y.all():
        options.append(("({} / {})", np.divide, dtype))
    if dtype.kind in "iu" and y.all():
        options += [("({} // {})", np.floor_divide, widened(dtype)),
                    ("({} % {})", np.remainder, widened(dtype))]
    if dtype.kind != "f" or "f" in (x.dtype.kind, y.dtype.kind):
        options += [("{}:lt({})", np.less, dtype), ("{}:ge({})", np.greater_equal, dtype),
                    ("{}:eq({})", np.equal, dtype)]
    condition = choose.random() < 0.1 and leaf(shape, "bool")
    if condition:
        return (np.where(condition[0], x.astype(dtype), y.astype(dtype)),
                f"gpu.where({condition[1]}, {left}, {right})")
    text, function, dtype = choose.choice(options)
    return np.array(function(x.astype(dtype), y.astype(dtype))), text.format(left, right)


def unary(shape, depth):
    if len(shape) > 1 and choose.random() < 0.4:
        x, text = expression(shape[::-1], depth - 1)
        return x.T, text + ":transpose()"
    x, text = expression(shape, depth - 1)
    if x.dtype.kind == "f":
        name = choose.choice(["abs", "floor", "ceil", "sqrt", "sign", "isnan"])
        return np.array(getattr(np, name)(x)), f"gpu.{name}({text})"
    name = choose.choice(list(DTYPES))
    return x.astype(DTYPES[name]), f"{text}:astype('{name}')"


def expression(shape, depth):
    return choose.choice([binary, binary, unary])(shape, depth) if depth > 0 else leaf(shape)


def reduction(x, text, axis, lua_axis):
    names = ["sum", "sum", "any", "all", "cumsum", "cumsum"]
    if (x.size if axis is None else x.shape[axis]) > 0:
        names += ["min", "max", "argmin", "argmax", "mean", "std"]
    if x.dtype.kind != "f":
        names += ["prod", "cumprod"]
    name = choose.choice(names)
    text = f"{text}:{name}({lua_axis})"
    if name in ("mean", "std") or (x.dtype.kind == "f" and "sum" in name):
        exact = getattr(np, name)(x.astype(np.longdouble), axis)
        sizes = np.nan_to_num(np.abs(x.astype("f8")), posinf=0)
        scale = sizes.sum(axis).max(initial=0) if "sum" in name else sizes.max(initial=0)
        dtype = x.dtype if x.dtype.kind == "f" else np.dtype("f8")
        return np.array(exact, dtype), text, 8 * np.finfo(dtype).eps * scale
    result = getattr(np, name)(x, axis)
    return np.array(result + 1 if "arg" in name else result), text, 0


def sorting(x, text, axis, lua_axis):
    if not x.ndim:
        return x, text, 0
    axis = -1 if axis is None else axis
    if choose.random() < 0.5:
        return np.sort(x, axis), f"{text}:sort({lua_axis})", 0
    return np.argsort(x, axis, kind="stable") + 1, f"{text}:argsort({lua_axis})", 0


def taking(x, text, axis, lua_axis):
    length = x.size if axis is None else x.shape[axis]
    if not length:
        return x, text, 0
    shape = [choose.randint(0, 5) for _ in range(choose.randint(0, 2))]
    indices = np.array(draw.randint(-length, length, shape))
    positions = save(np.array(indices + (indices >= 0), choose.choice(["i4", "i8"])))
    return np.array(np.take(x, indices, axis)), f"{text}:take({positions}, {lua_axis})", 0


def selection(x, text, axis, _):
    mask, mask_text = leaf(list(x.shape if axis is None else x.shape[:axis + 1]), "bool")
    return x[mask], f"{text}:select({mask_text})", 0


def histogram(x, text, *_):
    bins, low = choose.choice([1, 7, 40, 5000]), choose.choice([-4, 0, 0.125])
    edges = np.linspace(low, low + 5, bins + 1).astype("f4" if x.dtype == "f4" else "f8")
    values = x.astype(edges.dtype)
    return (np.histogram(values[~np.isnan(values)], edges)[0],
            f"{text}:histogram({bins}, {low}, {low + 5})", 0)


def concatenation(x, text, axis, lua_axis):
    if axis is None:
        return x, text, 0
    y, other = leaf([3 if i == axis else length for i, length in enumerate(x.shape)])
    return np.concatenate([x, y], axis), f"gpu.concat({{{text}, {other}}}, {lua_axis})", 0


def product(*_):
    rows, inner, columns = (choose.choice([0, 1, 3, 8, 13, 64, 70, 150]) for _ in range(3))
    stack = choose.choice([[], [], [2], [3, 2]])
    kind = choose.choice(["f32", "f64", "i32", "u8", "i64"])
    x, left = leaf(choose.choice([[inner], [rows, inner], stack + [rows, inner]]), kind)
    shapes = [[inner, columns], stack[-1:] + [inner, columns]] + [[inner]] * (x.ndim > 1)
    y, right = leaf(choose.choice(shapes), kind)
    dtype = widened(x.dtype)
    result = np.matmul(x.astype(np.longdouble if dtype.kind == "f" else dtype), y).astype(dtype)
    return result, f"gpu.matmul({left}, {right}, {{blas = {choose.choice(['true', 'false'])}}})", 0


def plain(x, text, *_):
    return x, text, 0


np.seterr(all="ignore")
with open(f"{folder}/programs.lua", "w") as programs:
    print("return {", file=programs)
    for _ in range(count):
        x, text = expression(some_shape(choose.choice([0, 1, 1, 2, 2, 2, 3, 4])), choose.randint(0, 3))
        axis = choose.choice([None, *range(x.ndim)])
        ending = choose.choice([plain, plain, reduction, reduction, reduction, reduction, sorting,
                                taking, selection, histogram, concatenation, product])
        expected, text, tolerance = ending(x, text, axis, "nil" if axis is None else axis + 1)
        print(f'{{ "{text}", "{save(expected)}", {float(tolerance)!r} }},', file=programs)
    print("}", file=programs)
