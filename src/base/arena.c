#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALLEST_CHUNK = 8 << 10, HUGE_PAGE = 2 << 20, ALIGNMENT = alignof(max_align_t) };

/* AddressSanitizer is told which bytes are in use, and each allocation has a gap after it. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#include <sanitizer/asan_interface.h>
enum { GAP = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

struct ArenaChunk {
    struct ArenaChunk *previous;
    alignas(max_align_t) char bytes[];
};

struct ArenaTry {
    jmp_buf escape;
    Error *error;
};

bool arena_try(Arena *arena, void (*work)(void *context), void *context, Error *error) {
    struct ArenaTry attempt;
    struct ArenaTry *outer = arena->attempt;
    attempt.error = error;
    arena->attempt = &attempt;
    if (setjmp(attempt.escape)) {
        arena->attempt = outer;
        return false;
    }
    work(context);
    arena->attempt = outer;
    return true;
}

typedef struct {
    Arena *owner, scratch;
    void (*work)(Arena *scratch, void *context);
    void *context;
} ScratchJob;

static void run_scratch_job(void *context) {
    ScratchJob *job = context;
    job->scratch.attempt = job->owner->attempt;
    job->work(&job->scratch, job->context);
}

void arena_with_scratch(Arena *arena, void (*work)(Arena *scratch, void *context), void *context) {
    ScratchJob job = {.owner = arena, .work = work, .context = context};
    bool finished = arena_try(arena, run_scratch_job, &job, arena->attempt->error);
    arena_free(&job.scratch);
    if (!finished)
        longjmp(arena->attempt->escape, 1);
}

void arena_fail(Arena *arena, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(arena->attempt->error, kind, format, arguments);
    va_end(arguments);
    longjmp(arena->attempt->escape, 1);
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        struct ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){.attempt = arena->attempt};
}

static _Noreturn void fail_too_large(Arena *arena) {
    arena_fail(arena, ERROR_SOURCE, "the kernel is too large: compiling it needs over %d MB",
               ARENA_LIMIT >> 20);
}

/* With small pages, faults and address translation would make large kernels slower for each line.
 */
static void *allocate_huge_pages(size_t size) {
    void *pages = aligned_alloc(HUGE_PAGE, size);
    if (pages)
        madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

static void add_chunk(Arena *arena, size_t needed) {
    size_t size = arena->size < SMALLEST_CHUNK ? SMALLEST_CHUNK : arena->size;
    if (size > HUGE_PAGE)
        size = HUGE_PAGE;
    if (size < sizeof(struct ArenaChunk) + needed)
        size = sizeof(struct ArenaChunk) + needed;
    if (size > HUGE_PAGE)
        size = round_up(size, HUGE_PAGE);
    if (arena->size + size > ARENA_LIMIT)
        fail_too_large(arena);
    struct ArenaChunk *chunk = size < HUGE_PAGE ? malloc(size) : allocate_huge_pages(size);
    if (!chunk)
        arena_fail(arena, ERROR_MEMORY, "out of host memory");
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    arena->next = chunk->bytes;
    arena->end = (char *)chunk + size;
    arena->size += size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size - sizeof *chunk);
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > ARENA_LIMIT)
        fail_too_large(arena);
    size_t taken = round_up(bytes + GAP, ALIGNMENT);
    if (!arena->next || taken > (size_t)(arena->end - arena->next))
        add_chunk(arena, taken);
    void *memory = arena->next;
    arena->next += taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memset(memory, 0, bytes);
}

static void *copy_into_larger(Arena *arena, const void *data, size_t size, size_t new_size) {
    void *copy = arena_allocate(arena, 1, new_size);
    return size ? memcpy(copy, data, size) : copy;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    return copy_into_larger(arena, data, size, size);
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    return copy_into_larger(arena, text, length, length + 1);
}

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size) {
    size_t grown = *capacity ? 2 * *capacity : 4;
    void *copy = copy_into_larger(arena, items, *capacity * item_size, grown * item_size);
    *capacity = grown;
    return copy;
}
