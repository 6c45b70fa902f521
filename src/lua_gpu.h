/* lua_gpu.h: the module `gpu`, for a host program in C or C++. The manual's page is embedding.md.
 *
 * A call that takes a Lua state follows that state's rules: one thread at a time, and three free
 * stack slots. It works whether or not the state has required the module yet. On failure it pushes
 * a message and returns NULL or 0; only luagpu_limit ever raises. */
#ifndef LUA_GPU_H
#define LUA_GPU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LUAGPU_API __attribute__((visibility("default")))
#define LUAGPU_VERSION "0.1.0"
#define LUAGPU_MAX_RANK 8

struct lua_State;
struct DLManagedTensor; /* from <dlpack/dlpack.h> */

/* For luaL_requiref or package.preload. */
LUAGPU_API int luaopen_gpu(struct lua_State *L);

/* Zero means no limit. */
typedef struct LuaGpuLimits {
    size_t memory;             /* bytes of arrays on each device */
    double timeout;            /* seconds for one launch; it rules out devices other than `cpu` */
    int threads;               /* for one launch on `cpu` */
    int checked_only;          /* no `check = false` */
    int no_files;              /* no loading, saving, #include or cache */
    int no_compiler;           /* no compiler process */
    int allow_untimed_devices; /* allows those devices after all, though nothing can stop them */
} LuaGpuLimits;

/* Replaces the state's limits, which no script can lift. Call it before any script runs. It raises
 * if Lua has no memory, as lua_newtable does, rather than leave the state without them. */
LUAGPU_API void luagpu_limit(struct lua_State *L, const LuaGpuLimits *limits);

typedef struct LuaGpuLoan LuaGpuLoan;

/* Pushes a `cpu` array over `data`, which holds elements of `dtype` ("f32", say) in row-major
 * order. The memory must last until the loan is reclaimed or the state is closed. */
LUAGPU_API LuaGpuLoan *luagpu_lend(struct lua_State *L, void *data, const char *dtype, int rank,
                                   const int64_t *shape);

/* Waits for the queued work that reads or writes the memory, so that the host may do either. A
 * kernel's fault is a failure. With no such work it costs next to nothing. */
LUAGPU_API int luagpu_wait(struct lua_State *L, LuaGpuLoan *loan);

/* Waits for queued work on the memory, makes any later use of it in Lua an error, and frees the
 * loan. It counts as a call on the loan's state, unless that has been closed. Accepts NULL. */
LUAGPU_API void luagpu_reclaim(LuaGpuLoan *loan);

typedef struct LuaGpuView {
    const void *data; /* in row-major order; it may be NULL when there are no elements */
    size_t bytes;
    const char *dtype;
    int rank;
    int64_t shape[LUAGPU_MAX_RANK];
} LuaGpuView;

/* Waits for whatever writes the array at `index`, and shows its elements. A kernel's fault is a
 * failure. On success it pushes a value that keeps `data` alive, while it stays on the stack. For a
 * contiguous array on `cpu` that is the array's own memory, and otherwise a copy. */
LUAGPU_API int luagpu_view(struct lua_State *L, int index, LuaGpuView *view);

/* Whether no queued work still writes the array at `index`. It pushes nothing and never waits, and
 * gives 1 for what luagpu_view would refuse. */
LUAGPU_API int luagpu_ready(struct lua_State *L, int index);

/* Waits for the work on the array at `index`, and gives a tensor that shares its memory. Any thread
 * may call the tensor's deleter, even after the state is closed. */
LUAGPU_API struct DLManagedTensor *luagpu_to_dlpack(struct lua_State *L, int index);

/* Pushes an array that shares the memory of a tensor on the CPU or a CUDA device, whose contents
 * must be ready. On success the array owns the tensor, and calls its deleter when done. */
LUAGPU_API int luagpu_from_dlpack(struct lua_State *L, struct DLManagedTensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
