/* arena.h: memory that is freed all at once, and a way to give up from any depth.
 *
 * The compiler allocates only from arenas, inside arena_try. So it never checks for NULL, and an
 * error is one call that unwinds to arena_try, whose caller frees the arena. */
#ifndef LUAGPU_BASE_ARENA_H
#define LUAGPU_BASE_ARENA_H

#include "base/error.h"

#include <stddef.h>

/* An arena that would grow past this fails with ERROR_SOURCE: the kernel is too large. */
enum { ARENA_LIMIT = 200 << 20 };

static inline size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

/* A zeroed Arena is empty and ready. It must not move once something points to it. */
typedef struct Arena {
    struct ArenaChunk *chunks;
    char *next, *end;
    size_t size;
    struct ArenaTry *attempt;
} Arena;

/* Runs work(context). Returns false, with `error` filled, if it called arena_fail. May nest. */
bool arena_try(Arena *arena, void (*work)(void *context), void *context, Error *error);

/* Gives `scratch` to work(context), and frees it on both paths. A failure in either arena is a
 * failure of `arena`. */
void arena_with_scratch(Arena *arena, void (*work)(Arena *scratch, void *context), void *context);

_Noreturn void arena_fail(Arena *arena, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);

void arena_free(Arena *arena);

/* Zeroed, and aligned for any scalar. */
void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
/* A terminated copy of `length` characters. */
char *arena_string(Arena *arena, const char *text, size_t length) __attribute__((returns_nonnull));

#define ARENA_NEW(arena, Type) ((Type *)arena_allocate(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

/* A growable array in an arena. Zeroed, it is empty. */
#define LIST(Type)              \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

/* The value may be a compound literal. It is evaluated first, so it may push to the same list. */
#define LIST_PUSH(arena, list, ...)                                                              \
    do {                                                                                         \
        __typeof__(*(list)->items) pushed_ = (__VA_ARGS__);                                      \
        if ((list)->count == (list)->capacity)                                                   \
            (list)->items = arena_grow(arena, (list)->items, &(list)->capacity, sizeof pushed_); \
        (list)->items[(list)->count++] = pushed_;                                                \
    } while (0)

/* `item` points at each element in turn. The list must not grow meanwhile. */
#define LIST_EACH(item, list)                              \
    for (__typeof__(*(list)->items) *item = (list)->items; \
         item && item != (list)->items + (list)->count; item++)

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#endif
