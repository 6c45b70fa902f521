/* A libOpenCL.so.1 that stands in front of the real one, whose path is in REAL_LOADER. It counts
 * calls and live objects, fails the call that it is told to, and gives the limits of a modest GPU
 * with no doubles. It is also a Lua module, through which specs steer it. */
#include "backend/opencl/api.h"

#include <dlfcn.h>
#include <lauxlib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Every parameter and result of OpenCL's is passed as one word, so one prototype forwards all. */
typedef intptr_t Word;
#define WORDS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j
#define EACH(w) w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]

enum { MOST_MAPPINGS = 64, BLOCK_THREADS = 512, KERNEL_THREADS = 256 };

static struct {
    long calls, failing_call, objects, builds, unpinned_copies, polls_left_unwaited;
    cl_int failure;
    const char *failed;
    struct {
        Word start, size;
    } mappings[MOST_MAPPINGS];
} mock;

/* The calls that return an object, and where they leave their status. */
static int status_position(const char *name) {
    static const struct {
        const char *name;
        int position;
    } creators[] = {
        {"clCreateContext", 5},           {"clCreateCommandQueue", 3},      {"clCreateBuffer", 4},
        {"clCreateProgramWithSource", 4}, {"clCreateProgramWithBinary", 6}, {"clCreateKernel", 2},
        {"clEnqueueMapBuffer", 9}};
    for (size_t i = 0; i < COUNT_OF(creators); i++)
        if (!strcmp(name, creators[i].name))
            return creators[i].position;
    return 0;
}

static void disguise_device(cl_device_info which, void *answer) {
    char *doubles = which == CL_DEVICE_EXTENSIONS ? strstr(answer, "cl_khr_fp64") : NULL;
    if (doubles)
        memset(doubles, ' ', strlen("cl_khr_fp64"));
    if (which == CL_DEVICE_TYPE)
        *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    if (which == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)answer = BLOCK_THREADS;
    if (which == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)answer = 32 << 10;
    if (which == CL_DEVICE_MAX_PARAMETER_SIZE)
        *(size_t *)answer = 1024;
}

static void note_mapping(Word old_start, Word start, Word size) {
    size_t i = 0;
    while (mock.mappings[i].start != old_start)
        if (++i == MOST_MAPPINGS)
            abort();
    mock.mappings[i].start = start;
    mock.mappings[i].size = size;
}

static bool is_mapped(Word address) {
    for (size_t i = 0; i < MOST_MAPPINGS; i++)
        if (address >= mock.mappings[i].start &&
            address < mock.mappings[i].start + mock.mappings[i].size)
            return true;
    return false;
}

#define IS(text) (!strcmp(name, text))

static bool gives_back(const char *name) {
    return !strncmp(name, "clRelease", strlen("clRelease")) || IS("clEnqueueUnmapMemObject");
}

static void observe(const char *name, const Word *words, Word result) {
    mock.objects += (status_position(name) || IS("clEnqueueMarkerWithWaitList")) - gives_back(name);
    mock.builds += IS("clBuildProgram");
    if (IS("clGetDeviceInfo") && words[3])
        disguise_device((cl_device_info)words[1], (void *)words[3]);
    if (IS("clGetKernelWorkGroupInfo") && (cl_uint)words[2] == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)words[4] = KERNEL_THREADS;
    if (IS("clEnqueueMapBuffer"))
        note_mapping(0, result, words[5]);
    if (IS("clEnqueueUnmapMemObject"))
        note_mapping(words[2], 0, 0);
    if (IS("clEnqueueReadBuffer") || IS("clEnqueueWriteBuffer"))
        mock.unpinned_copies += !(cl_bool)words[2] && !is_mapped(words[5]);
    if (IS("clGetEventInfo"))
        mock.polls_left_unwaited += *(cl_int *)words[3] == CL_COMPLETE;
    if (IS("clWaitForEvents"))
        mock.polls_left_unwaited -= mock.polls_left_unwaited > 0;
}

static bool has_too_large_a_block(const char *name, const Word *words) {
    size_t threads = 1;
    for (cl_uint axis = 0; IS("clEnqueueNDRangeKernel") && axis < (cl_uint)words[2]; axis++)
        threads *= ((const size_t *)words[5])[axis];
    return threads > KERNEL_THREADS;
}

/* A call that gives something back does so even as it fails, so that any leak is the caller's. */
static Word forward(const char *name, const Word *words) {
    static void *loader;
    loader = loader ? loader : dlopen(getenv("REAL_LOADER"), RTLD_NOW);
    int status = status_position(name);
    bool fails = ++mock.calls == mock.failing_call;
    if (has_too_large_a_block(name, words))
        return CL_INVALID_WORK_GROUP_SIZE;
    if (!fails || gives_back(name)) {
        Word result = ((Word(*)(WORDS))dlsym(loader, name))(EACH(words));
        if (status ? result != 0 : (cl_int)result == CL_SUCCESS)
            observe(name, words, result);
        if (!fails)
            return result;
    }
    mock.failed = name;
    if (status)
        *(cl_int *)words[status] = mock.failure;
    return status ? 0 : mock.failure;
}

#define DEFINE(name)                                                   \
    Word mock_##name(WORDS) __asm__(#name);                            \
    Word mock_##name(WORDS) {                                          \
        return forward(#name, (Word[]){a, b, c, d, e, f, g, h, i, j}); \
    }
OPENCL_FUNCTIONS(DEFINE)

/* (n, code) fails the nth call from now, or none for 0. It gives the name of the last that did. */
static int fail(lua_State *L) {
    mock.calls = 0;
    mock.failing_call = (long)luaL_checkinteger(L, 1);
    mock.failure = (cl_int)lua_tointeger(L, 2);
    lua_pushstring(L, mock.failed);
    mock.failed = NULL;
    return 1;
}

static int counts(lua_State *L) {
    lua_newtable(L);
#define FIELD(name) (lua_pushinteger(L, mock.name), lua_setfield(L, -2, #name))
    FIELD(objects), FIELD(builds), FIELD(unpinned_copies), FIELD(polls_left_unwaited);
    return 1;
}

int luaopen_mock(lua_State *L) {
    luaL_newlib(L, ((const luaL_Reg[]){{"fail", fail}, {"counts", counts}, {NULL, NULL}}));
    return 1;
}
