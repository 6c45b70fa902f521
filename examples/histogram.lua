-- Counts the letters of a text with atomics.
local gpu = require "gpu"

local count_bytes = gpu.kernel [[
  __global__ void count_bytes(const unsigned char *text, unsigned *counts) {
    int byte = text[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(&counts[byte], 1u);
  }]]

local text = ("the quick brown fox jumps over the lazy dog "):rep(1000)
local counts = gpu.zeros(256, "u32")
count_bytes:launch({ shape = #text }, gpu.frombytes(text, "u8"), counts)

for letter in ("aeiou"):gmatch "." do
  local count = counts[letter:byte() + 1] -- Lua counts from 1, C from 0
  assert(count == select(2, text:gsub(letter, "")))
  print(letter, count)
end
