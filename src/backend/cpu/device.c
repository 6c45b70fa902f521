/* The CPU as a device: its description, its memory and its function table. */
#include "backend/cpu/launch.h"
#include "backend/cpu/native/toolchain.h"
#include "backend/cpu/openblas.h"
#include "backend/cpu/queue.h"
#include "backend/cpu/sort/sort.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, MAX_SHARED_BYTES = 1 << 20 };

static Hardware cpu;
static const Isa *isa;
static Error isa_error;

/* The best that the processor has, unless LUA_GPU_ISA asks for another. */
static const Isa *choose_isa(void) {
    const Isa *usable[3];
    size_t count = 0;
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    if (has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512cd"))
        usable[count++] = &isa_avx512;
    if (has_avx2)
        usable[count++] = &isa_avx2;
#endif
    usable[count++] = &isa_portable;
    const char *wanted = getenv("LUA_GPU_ISA");
    for (size_t i = 0; i < count; i++)
        if (!wanted || !*wanted || strcasecmp(wanted, usable[i]->name) == 0)
            return usable[i];
    error_set(&isa_error, ERROR_MISSING, "LUA_GPU_ISA is '%s', but this processor runs only",
              wanted);
    for (size_t i = 0; i < count; i++)
        error_set(&isa_error, ERROR_MISSING, "%s '%s'", isa_error.message, usable[i]->name);
    return NULL;
}

/* A container that outgrows its cgroup is killed, though the machine has memory to spare. */
static uint64_t usable_memory(void) {
    uint64_t total = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    unsigned long long limit;
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file)
        return total;
    if (fscanf(file, "%llu", &limit) == 1 && limit < total)
        total = limit;
    fclose(file);
    return total;
}

static void describe_cpu(void) {
    isa = choose_isa();
    uint64_t memory = usable_memory();
    cpu =
        (Hardware){.backend = &cpu_backend,
                   .name = "CPU",
                   .rounds_correctly = true,
                   .compute_units = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
                   .total_memory = memory,
                   .max_allocation = memory,
                   .max_shared = MAX_SHARED_BYTES,
                   .max_threads = IR_MAX_BLOCK_THREADS,
                   .max_block = {IR_MAX_BLOCK_THREADS, IR_MAX_BLOCK_THREADS, IR_MAX_BLOCK_THREADS}};
    if (isa) {
        cpu.vector_bytes = isa->vector_bytes;
        cpu.least_cleared = HUGE_PAGE;
        snprintf(cpu.name, sizeof cpu.name, "CPU (%s)", isa->name);
        snprintf(cpu.details, sizeof cpu.details, "SIMD interpreter, %u-bit vectors",
                 8 * isa->vector_bytes);
    }
}

static bool list(Hardware *const **devices, int *count, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static Hardware *const only[] = {&cpu};
    pthread_once(&once, describe_cpu);
    if (!isa)
        return error_set(error, isa_error.kind, "%s", isa_error.message);
    *devices = only;
    *count = 1;
    return true;
}

static size_t whole_pages(size_t size) {
    return round_up(size, (size_t)sysconf(_SC_PAGESIZE));
}

/* Huge pages make the first touch several times faster, and need an aligned start. */
static void *map_aligned(size_t size) {
    size = whole_pages(size);
    char *mapped =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = round_up((uintptr_t)mapped, HUGE_PAGE) - (uintptr_t)mapped;
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + size, HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
    madvise(mapped + before, size, MADV_HUGEPAGE);
#endif
    return mapped + before;
}

static bool allocate(Queue *queue, uint64_t size, Memory *memory, Error *error) {
    (void)queue;
    memory->handle = size >= HUGE_PAGE ? map_aligned(size)
                                       : aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE));
    return memory->handle || error_no_memory(error);
}

static void release(Queue *queue, Memory memory, uint64_t size) {
    (void)queue;
    if (size >= HUGE_PAGE)
        munmap(memory.handle, whole_pages(size));
    else
        free(memory.handle);
}

static bool upload(Queue *queue, Binding to, const void *from, Error *error) {
    (void)queue, (void)error;
    memcpy(binding_address(to), from, to.size);
    return true;
}

static bool download(Queue *queue, void *to, Binding from, Error *error) {
    (void)queue, (void)error;
    memcpy(to, binding_address(from), from.size);
    return true;
}

typedef struct {
    Task task;
    Binding to, from;
} CopyTask;

static bool run_copy(Task *task, Interruption interruption, Error *error) {
    const CopyTask *own = (CopyTask *)task;
    (void)interruption;
    return upload(NULL, own->to, binding_address(own->from), error);
}

/* The one call on memory that side queues are given. */
static bool copy(Queue *queue, Binding to, Binding from, Error *error) {
    if (queue == &cpu_main_queue)
        return upload(queue, to, binding_address(from), error);
    CopyTask *own = malloc(sizeof *own);
    if (own)
        *own = (CopyTask){{.run = run_copy}, to, from};
    return cpu_submit(queue, (Task *)own, error);
}

/* Doubles what is filled, up to a stretch that stays in the cache, and repeats that. */
static bool fill(Queue *queue, Binding to, const void *pattern, size_t pattern_size, Error *error) {
    enum { MAX_STRETCH = 16 << 10 };
    (void)queue, (void)error;
    char *bytes = memcpy(binding_address(to), pattern, pattern_size);
    for (size_t filled = pattern_size, stretch; filled < to.size; filled += stretch) {
        stretch = filled < MAX_STRETCH ? filled : MAX_STRETCH;
        memcpy(bytes + filled, bytes, stretch < to.size - filled ? stretch : to.size - filled);
    }
    return true;
}

static Program *create_program(Queue *queue, const ProgramSource *source, Error *error) {
    (void)queue;
    return cpu_create_program(source->kernel, isa, error);
}

static bool has_blas(Queue *queue) {
    (void)queue;
    return openblas_is_present();
}

static bool multiply(Queue *queue, const MatrixProduct *product, Error *error) {
    (void)queue;
    return openblas_multiply(product, error);
}

static bool sort(const SortRequest *request, Error *error) {
    return cpu_sort(request, isa->vector_bytes, error);
}

/* Looking a name up would take longer than a short call. */
void *cpu_vector_function(IrOp op, IrType type) {
    static struct {
        void *_Atomic function;
        atomic_bool is_known;
    } found[IR_OP_COUNT][2];
    if (!found[op][type == IR_F64].is_known) {
        found[op][type == IR_F64].function = library_vector_function(isa, op, type);
        found[op][type == IR_F64].is_known = true;
    }
    return found[op][type == IR_F64].function;
}

const Backend cpu_backend = {.name = "cpu",
                             .list = list,
                             .open_queue = cpu_open_queue,
                             .close_queue = cpu_close_queue,
                             .allocate = allocate,
                             .release = release,
                             .upload = upload,
                             .download = download,
                             .copy = copy,
                             .fill = fill,
                             .create_program = create_program,
                             .destroy_program = cpu_destroy_program,
                             .prepare = cpu_prepare,
                             .launch = cpu_launch,
                             .wait = cpu_wait,
                             .mark = cpu_mark,
                             .poll = cpu_poll,
                             .await = cpu_await,
                             .release_mark = cpu_release_mark,
                             .follow = cpu_follow,
                             .cancel = cpu_cancel,
                             .has_blas = has_blas,
                             .multiply = multiply,
                             .sort = sort,
                             .describe = native_describe,
                             .host_memory = true};
