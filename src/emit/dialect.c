#include "emit/dialect.h"

/* Votes take turns with three counters. That way the one barrier both completes this vote's count
 * and shows that everyone has read the last one's, which can then be cleared for its next turn. */
static const char opencl_vote[] =
    "static u32 count_votes(volatile __local u32 *votes, u32 *turn, bool yes) {\n"
    "    u32 now = *turn;\n"
    "    if (yes) atomic_inc(&votes[now]);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
    "    votes[now == 0 ? 2 : now - 1] = 0;\n"
    "    *turn = now == 2 ? 0 : now + 1;\n"
    "    return votes[now];\n"
    "}\n";

static const char opencl_vote_setup[] = "    volatile __local u32 votes[3];\n"
                                        "    u32 turn = 0;\n"
                                        "    votes[0] = 0;\n"
                                        "    votes[1] = 0;\n"
                                        "    barrier(CLK_LOCAL_MEM_FENCE);\n";

static const char cuda_shuffle[] = "static __device__ u32 shuffle(u32 value, u32 lane) {\n"
                                   "    u32 taken = __shfl_sync(~0u, value, lane);\n"
                                   "    return __ballot_sync(~0u, true) >> lane & 1 ? taken : 0;\n"
                                   "}\n";

#define CUDA_AXES(name) \
    { name ".x", name ".y", name ".z" }
#define OPENCL_AXES(name) \
    { "(u32)" name "(0)", "(u32)" name "(1)", "(u32)" name "(2)" }

const Dialect
    dialects[LANGUAGE_OPENCL + 1] =
        {
            [LANGUAGE_CUDA] =
                {
                    .no_contraction = "",
                    .kernel = "extern \"C\" __global__",
                    .function = "static __device__",
                    .any_block = "__launch_bounds__(1024) ",
                    .long_type = "long long",
                    .long_suffix = "ll",
                    .float_suffix = "f",
                    .pointer = {"", "", ""},
                    .variable = {"", "__shared__ ", ""},
                    .thread_id = CUDA_AXES("threadIdx"),
                    .block_id = CUDA_AXES("blockIdx"),
                    .block_dim = CUDA_AXES("blockDim"),
                    .grid_dim = CUDA_AXES("gridDim"),
                    .barrier = "__syncthreads()",
                    .clock = "clock64()",
                    .fence = "__threadfence()",
                    .atomics =
                        {
                            [IR_ATOMIC_ADD] = {"atomicAdd", "atomicAdd"},
                            [IR_ATOMIC_MIN] = {"atomicMin", "atomicMin"},
                            [IR_ATOMIC_MAX] = {"atomicMax", "atomicMax"},
                            [IR_ATOMIC_AND] = {"atomicAnd", "atomicAnd"},
                            [IR_ATOMIC_OR] = {"atomicOr", "atomicOr"},
                            [IR_ATOMIC_XOR] = {"atomicXor", "atomicXor"},
                            [IR_ATOMIC_EXCHANGE] = {"atomicExch", "atomicExch"},
                            [IR_ATOMIC_CAS] = {"atomicCAS", "atomicCAS"},
                            [IR_ATOMIC_INCREMENT] = {"atomicInc", NULL},
                            [IR_ATOMIC_DECREMENT] = {"atomicDec", NULL},
                        },
                    .adds_floats_atomically = true,
                    .vote = "(u32)__syncthreads_count($0)",
                    .warp_sync = "__syncwarp()",
                    .ballot = "__ballot_sync(~0u, $0)",
                    .shuffle = "shuffle($0, $1)",
                    .shuffle_function = cuda_shuffle,
                    .dynamic_shared = "extern __shared__ u64 dynamic_shared[]",
                    .max_fixed_shared = 48 << 10,
                    .returned_threads_arrive = true,
                },
            [LANGUAGE_OPENCL] =
                {
                    .no_contraction = "#pragma OPENCL FP_CONTRACT OFF\n",
                    .kernel = "__kernel",
                    .function = "static",
                    .any_block = "",
                    .long_type = "long",
                    .long_suffix = "l",
                    .float_suffix = "",
                    .pointer = {"__global ", "__local ", ""},
                    .variable = {"", "__local ", ""},
                    .thread_id = OPENCL_AXES("get_local_id"),
                    .block_id = OPENCL_AXES("get_group_id"),
                    .block_dim = OPENCL_AXES("get_local_size"),
                    .grid_dim = OPENCL_AXES("get_num_groups"),
                    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
                    .clock = "__builtin_readcyclecounter()",
                    .fence = "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
                    .atomics =
                        {
                            [IR_ATOMIC_ADD] = {"atomic_add", "atom_add"},
                            [IR_ATOMIC_MIN] = {"atomic_min", "atom_min"},
                            [IR_ATOMIC_MAX] = {"atomic_max", "atom_max"},
                            [IR_ATOMIC_AND] = {"atomic_and", "atom_and"},
                            [IR_ATOMIC_OR] = {"atomic_or", "atom_or"},
                            [IR_ATOMIC_XOR] = {"atomic_xor", "atom_xor"},
                            [IR_ATOMIC_EXCHANGE] = {"atomic_xchg", "atom_xchg"},
                            [IR_ATOMIC_CAS] = {"atomic_cmpxchg", "atom_cmpxchg"},
                        },
                    .vote = "count_votes(votes, &turn, $0)",
                    .vote_function = opencl_vote,
                    .vote_setup = opencl_vote_setup,
                    .max_fixed_shared = UINT64_MAX,
                    .passes_buffers = true,
                },
};
