rockspec_format = "3.0"
package = "lua-gpu"
version = "scm-1"

-- `luarocks make` builds the checkout that it runs in. `make rock` puts the full path here.
source = { url = "git+file://." }

description = {
  summary = "Device arrays and kernels for Lua, on CUDA, OpenCL and the CPU",
  detailed = [[
    Compiles Lua, CUDA C++ and OpenCL C kernels at run time, checks their memory accesses, and runs
    them through CUDA, OpenCL or a threaded SIMD interpreter. It needs no GPU or driver.
  ]],
  license = "MIT",
  labels = { "gpu", "cuda", "opencl", "simd" },
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

external_dependencies = {
  DLPACK = { header = "dlpack/dlpack.h" },
  OPENCL = { header = "CL/cl.h" },
  STB = { header = "stb/stb_image_write.h" },
  XXHASH = { header = "xxhash.h" },
}

build = {
  type = "make",
  build_target = "build/rock/gpu.so",
  install_target = "install-module",
  variables = {
    BUILD = "build/rock",
    CFLAGS = "$(CFLAGS)",
    CPPFLAGS = "-I$(DLPACK_INCDIR) -I$(OPENCL_INCDIR) -I$(STB_INCDIR) -I$(XXHASH_INCDIR)",
    LUA_CFLAGS = "-I$(LUA_INCDIR)",
    LIBDIR = "$(LIBDIR)",
  },
  copy_directories = { "docs", "examples" },
}
