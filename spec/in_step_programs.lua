--- Code that is right only if a warp runs in step. `s[t]` starts as `t`, and `n` is 16. `value`
--- gives what `v` must be, from the thread's lane and the `t` of its warp's first. With
--- `is_shared`, it is not expected to work through plain global memory.
return {
  {
    name = "shift",
    code = "if (lane) s[t] = s[t - 1]; v = s[t];",
    value = function(lane, first) return first + math.max(lane - 1, 0) end,
  },
  {
    name = "reverse, swap and rotate",
    code = "s[t] = s[t ^ 31]; s[t] = s[t ^ 1]; s[t] = s[t - lane + (lane + 3) % 32]; v = s[t];",
    value = function(lane, first) return first + ((lane + 3) % 32 ~ 30) end,
    block = { 32, 2 },
  },
  {
    name = "reduce in a loop",
    code = "for (int d = n; d; d /= 2) if (lane < d) s[t] += s[t + d]; v = s[warp * 32];",
    value = function(_, first) return 32 * first + 496 end,
  },
  {
    name = "reduce at growing strides",
    code = [[
      int *w = s + warp * 32;
      for (int d = 1; d < 32; d *= 2) { int i = 2 * d * lane; if (i < 32) w[i] += w[i + d]; }
      v = w[0];]],
    value = function(_, first) return 32 * first + 496 end,
  },
  {
    name = "pass a sum round the warp",
    code = "for (int k = 0; k < n; k++) s[warp * 32 + (lane + k) % 32] += k; v = s[t];",
    value = function(lane, first) return first + lane + 120 end,
  },
  {
    name = "follow pointers",
    code = "s[t] = t - (lane > 0); for (int k = 0; k < 3; k++) s[t] = s[s[t]]; v = s[t];",
    value = function(lane, first) return first + math.max(lane - 8, 0) end,
  },
  {
    name = "read a counter that the first lane then moves on",
    code = "v = s[warp * 32]; if (lane == 0) s[warp * 32] = v + 5; v += s[warp * 32];",
    value = function(_, first) return 2 * first + 5 end,
  },
  {
    name = "clear a flag, raise it, and count with atomics",
    code = [[
      s[64 + warp] = 0;
      if (lane == 3) s[64 + warp] = 100;
      atomicAdd(&s[64 + warp], 1);
      v = s[64 + warp];]],
    value = function() return 132 end,
  },
  {
    name = "read a counter that a key picks, before one thread with that key moves it on",
    code = "int key = t - lane + lane % 4; v = s[key]; if (lane < 4) s[key] = -1;",
    value = function(lane, first) return first + lane % 4 end,
    is_shared = true,
  },
  {
    name = "add up the columns of short rows",
    code = "for (int k = 1; k < 4; k++) if (lane < 8) v += s[t + k * blockDim.x];",
    value = function(lane, first) return lane < 8 and 3 * (first + lane) + 48 or 0 end,
    block = { 8, 8 },
    is_shared = true,
  },
  {
    name = "add up columns at a stride that an argument gives",
    code = "for (int j = 0; j < 32; j += n / 2) if (lane < 8) v += s[t + j];",
    value = function(lane, first) return lane < 8 and 4 * (first + lane) + 48 or 0 end,
    is_shared = true,
  },
  {
    name = "scan through volatile memory in a block of short rows",
    code = [[
      volatile int *w = s;
      for (int d = 1; d < 32; d *= 2) if (lane >= d) w[t] += w[t - d];
      v = w[t];]],
    value = function(lane, first) return (lane + 1) * (2 * first + lane) // 2 end,
    block = { 8, 8 },
  },
  {
    name = "work until a counter that the first lane lowers runs out",
    code = [[
      volatile int *w = s;
      if (lane == 0) w[64 + warp] = 3;
      while (w[64 + warp] > 0) { w[t] += 1; v += w[t ^ 1]; if (lane == 0) w[64 + warp] -= 1; }]],
    value = function(lane, first) return 3 * (first + (lane ~ 1)) + 6 end,
  },
  {
    name = "count up to a limit in volatile memory",
    code = [[
      volatile int *w = s;
      for (int row = 1; row < 3; row++) {
        if (lane == 5) w[64 + warp] = row * n;
        for (int j = lane; j < w[64 + warp]; j += 32) v += w[t ^ 1];
      }]],
    value = function(lane, first) return (lane < 16 and 2 or 1) * (first + (lane ~ 1)) end,
  },
  {
    name = "overwrite a flag that all have computed",
    code = "s[64 + warp] = t < -n; if (lane == 5) s[64 + warp] = 7; v = s[64 + warp];",
    value = function() return 7 end,
  },
  {
    name = "read a counter by key before one of them clears it",
    code = "v = s[t % 4 + warp * 32]; if (lane < 4) s[t % 4 + warp * 32] = 0;",
    value = function(lane, first) return first + lane % 4 end,
  },
  {
    name = "read the start of the next thread's row",
    code = "int m = n / 16; s[t * m] = t + 1; if (lane < 31) v = s[t * m + m];",
    value = function(lane, first) return lane < 31 and first + lane + 2 or 0 end,
  },
  {
    name = "add up the columns of short rows",
    code = [[
      for (int d = 2; d; d /= 2) if (threadIdx.y % 4 < d) s[t] += s[t + d * blockDim.x];
      if (lane < 8) v = s[t];]],
    value = function(lane, first) return lane < 8 and 4 * (first + lane) + 48 or 0 end,
    block = { 8, 8 },
  },
  {
    name = "read along a column of a narrow block",
    code = [[
      int at = 64 + threadIdx.x * 32 + threadIdx.y;
      s[at] = t;
      if (lane < 2) v = s[at + 8];]],
    value = function(lane, first) return lane < 2 and first + lane + 16 or 0 end,
    block = { 2, 32 },
  },
}
