-- Building needs no CUDA toolkit, so src/backend/cuda/api.h repeats what it needs of cuda.h.
local support = require "spec.support"

local CONSTANTS = {
  CUDA_OUT_OF_MEMORY = "CUDA_ERROR_OUT_OF_MEMORY",
  CUDA_STUB_LIBRARY = "CUDA_ERROR_STUB_LIBRARY",
  CUDA_NO_DEVICE = "CUDA_ERROR_NO_DEVICE",
  CUDA_INVALID_PTX = "CUDA_ERROR_INVALID_PTX",
  CUDA_NOT_READY = "CUDA_ERROR_NOT_READY",
  CUDA_DEVICE_MAX_THREADS = "CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK",
  CUDA_DEVICE_MAX_BLOCK_X = "CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z - 2",
  CUDA_DEVICE_MAX_GRID_X = "CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z - 2",
  CUDA_DEVICE_MAX_SHARED = "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK",
  CUDA_DEVICE_MULTIPROCESSORS = "CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT",
  CUDA_DEVICE_CAPABILITY_MAJOR = "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR",
  CUDA_DEVICE_CAPABILITY_MINOR = "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR",
  CUDA_DEVICE_MAX_SHARED_OPT_IN = "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
  CUDA_FUNCTION_MAX_THREADS = "CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK",
  CUDA_FUNCTION_MAX_DYNAMIC_SHARED = "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
  CUDA_JIT_ERROR_LOG = "CU_JIT_ERROR_LOG_BUFFER",
  CUDA_JIT_ERROR_LOG_SIZE = "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES",
  CUDA_STREAM_NON_BLOCKING = "CU_STREAM_NON_BLOCKING",
  CUDA_EVENT_DISABLE_TIMING = "CU_EVENT_DISABLE_TIMING",
}

--- cuda.h turns each name into that of the version which has its prototype.
local FUNCTIONS = [[
  #include "backend/cuda/api.h"
  #include <cuda.h>
  #include <string_view>
  #include <type_traits>
  template <class Ours, class Theirs> constexpr bool is_like() {
      if constexpr (std::is_pointer_v<Ours> != std::is_pointer_v<Theirs>)
          return false;
      else if constexpr (!std::is_pointer_v<Ours> || std::is_convertible_v<void *, Ours>)
          return sizeof(Ours) == sizeof(Theirs);
      else
          return is_like<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  }
  template <class... Ours, class... Theirs>
  constexpr bool are_alike(void (*)(Ours...), CUresult (*)(Theirs...)) {
      return (is_like<Ours, Theirs>() && ...);
  }
  #define TEXT(name) #name
  #define CHECK(name, version, ...) \
      static_assert(std::string_view(#name version) == TEXT(name)); \
      static_assert(are_alike((void (*)(__VA_ARGS__))nullptr, name), #name);
  CUDA_FUNCTIONS(CHECK)
]]

describe("Our declarations of the CUDA driver", function()
  it("agree with cuda.h in each symbol, parameter and constant", function()
    local include = (os.getenv "CUDA_HOME" or "/usr/local/cuda") .. "/include"
    local header <close> = io.open(include .. "/cuda.h")
    if not header then return pending "the CUDA toolkit is not installed" end
    local ours <close> = assert(io.open "src/backend/cuda/api.h")
    local lines = { FUNCTIONS }
    for name in ours:read "a":gmatch "(CUDA_[%u_]+) = %d" do
      lines[#lines + 1] = ("static_assert(+%s == +%s);"):format(name, assert(CONSTANTS[name], name))
    end
    local folder <close> = support.temporary_folder { ["check.cpp"] = table.concat(lines, "\n") }
    assert.same({ "", 0 }, { support.run(("c++ -std=c++17 -fsyntax-only -Isrc -I%s %s")
      :format(support.quote(include), support.quote(folder.path .. "/check.cpp"))) })
  end)
end)
