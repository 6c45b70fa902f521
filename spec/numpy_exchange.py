"""Embeds Lua in Python and exchanges DLPack tensors with NumPy. Its argument is gpu.so's path."""
import ctypes
import sys
from ctypes import c_char_p, c_int, c_void_p, py_object

import numpy as np

lua = ctypes.PyDLL("liblua5.4.so.0", ctypes.RTLD_GLOBAL)
gpu = ctypes.PyDLL(sys.argv[1])
python = ctypes.pythonapi
lua.luaL_newstate.restype = gpu.luagpu_to_dlpack.restype = c_void_p
lua.lua_tolstring.restype = c_char_p
python.PyCapsule_GetPointer.restype = c_void_p
python.PyCapsule_New.restype = py_object
UNUSED, USED = b"dltensor", b"used_dltensor"

L = c_void_p(lua.luaL_newstate())
lua.luaL_openlibs(L)
lua.luaL_requiref(L, b"gpu", gpu.luaopen_gpu, 1)


def check(succeeded):
    assert succeeded, lua.lua_tolstring(L, -1, None).decode()


def run(source):
    check(not lua.luaL_loadstring(L, source.encode()) and not lua.lua_pcallk(L, 0, 1, 0, None, None))


class Exported:
    def __init__(self, source):
        run("return " + source)
        self.tensor = gpu.luagpu_to_dlpack(L, c_int(-1))
        check(self.tensor)

    def __dlpack__(self, **_):
        return python.PyCapsule_New(c_void_p(self.tensor), UNUSED, None)

    def __dlpack_device__(self):
        return 1, 0


def share(name, array):
    capsule = py_object(array.__dlpack__())
    check(gpu.luagpu_from_dlpack(L, c_void_p(python.PyCapsule_GetPointer(capsule, UNUSED))))
    python.PyCapsule_SetName(capsule, USED)
    lua.lua_setglobal(L, name.encode())


run('gpu.use "cpu"')
for dtype in "i8 u8 i16 u16 i32 u32 i64 u64 f32 f64".split():
    expected = np.arange(1, 13, dtype=f"{dtype[0]}{int(dtype[1:]) // 8}").reshape(3, 4)
    run(f'a = gpu.range(1, 12, "{dtype}"):reshape(3, 4)')
    view = np.from_dlpack(Exported("a:transpose():slice({-1, 1, -2}, {2, 3})"))
    assert view.dtype == expected.dtype and (view == expected.T[::-2, 1:]).all(), view
    run("a[2][4] = 99")
    assert view[0, 0] == 99, view

    references = sys.getrefcount(expected)
    share("b", expected[::-1, 1::2])
    run(f'assert(b.dtype == "{dtype}" and b[1][1] == 10 and b[3][2] == 4) b:assign(0) b:free()')
    assert expected.tolist() == [[1, 0, 3, 0], [5, 0, 7, 0], [9, 0, 11, 0]], expected
    assert sys.getrefcount(expected) == references

lua.lua_close(L)
assert view.tolist() == [[99, 12], [6, 10]], view
print("exchanged")
