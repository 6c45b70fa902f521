/* prelude_warps.c: CUDA's functions among the threads of a warp. Those that reach a call together
 * take part in it, so a mask only says which of them count. */
#include "front/c/builtin/prelude.h"

/* clang-format off */
#define SHUFFLE(name, mode) \
    {WORDS | FLOATS, "T " name "_sync(uint mask, T value, int lane, int width) {" \
                     "  __warp_mask(mask); return __shuffle_" mode "(value, lane, width); }"}, \
    {WORDS | FLOATS, "T " name "_sync(uint mask, T value, int lane) {" \
                     "  __warp_mask(mask); return __shuffle_" mode "(value, lane, 32); }"}, \
    {WORDS | FLOATS, "T " name "(T value, int lane, int width) {" \
                     "  return __shuffle_" mode "(value, lane, width); }"}, \
    {WORDS | FLOATS, "T " name "(T value, int lane) {" \
                     "  return __shuffle_" mode "(value, lane, 32); }"}

#define REDUCE(name, start, step) \
    {INTS, "T __reduce_" name "_sync(uint mask, T value) {" \
           "  T total = " start ";" \
           "  mask = __ballot_sync(mask, 1);" \
           "  for (int lane = 0; lane < 32; lane++) {" \
           "    T other = __shfl(value, lane);" \
           "    total = mask >> lane & 1 ? " step " : total; }" \
           "  return total; }"}

const PreludeRow prelude_warps[] = {
    SHUFFLE("__shfl", "index"),
    SHUFFLE("__shfl_up", "up"),
    SHUFFLE("__shfl_down", "down"),
    SHUFFLE("__shfl_xor", "xor"),

    {NOT_GENERIC, "void __syncwarp() { __warp_mask(~0u); __warp_sync(); }"},
    {NOT_GENERIC, "void __syncwarp(uint mask) { __warp_mask(mask); __warp_sync(); }"},
    {NOT_GENERIC, "uint __activemask() { return __warp_ballot(1); }"},
    {NOT_GENERIC, "uint __ballot(int holds) { return __warp_ballot(holds); }"},
    {NOT_GENERIC, "int __any(int holds) { return __ballot(holds) != 0; }"},
    {NOT_GENERIC, "int __all(int holds) { return __ballot(!holds) == 0; }"},
    {NOT_GENERIC, "uint __ballot_sync(uint mask, int holds) {"
                  "  __warp_mask(mask); return __ballot(holds) & mask; }"},
    {NOT_GENERIC, "int __any_sync(uint mask, int holds) {"
                  "  return __ballot_sync(mask, holds) != 0; }"},
    {NOT_GENERIC, "int __all_sync(uint mask, int holds) { return !__any_sync(mask, !holds); }"},
    {NOT_GENERIC, "int __uni_sync(uint mask, int holds) {"
                  "  return __all_sync(mask, holds) | __all_sync(mask, !holds); }"},

    {WORDS | FLOATS, "uint __match_any_sync(uint mask, T value) {"
                     "  U bits = __bit_cast(U, value);"
                     "  uint same = 0;"
                     "  for (int lane = 0; lane < 32; lane++)"
                     "    same |= (uint)(__shfl(bits, lane) == bits) << lane;"
                     "  return same & __ballot_sync(mask, 1); }"},
    {WORDS | FLOATS, "uint __match_all_sync(uint mask, T value, int *agree) {"
                     "  *agree = __match_any_sync(mask, value) == (mask & __activemask());"
                     "  return *agree ? mask : 0; }"},

    REDUCE("add", "0", "total + other"),
    REDUCE("min", "HIGHEST", "min(total, other)"),
    REDUCE("max", "LOWEST", "max(total, other)"),
    REDUCE("and", "-1", "total & other"),
    REDUCE("or", "0", "total | other"),
    REDUCE("xor", "0", "total ^ other"),
    {0},
};
/* clang-format on */
