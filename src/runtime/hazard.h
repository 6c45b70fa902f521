/* hazard.h: the one place that decides what must happen before a buffer is read or written.
 *
 * A pending buffer is evaluated before either. Before a write, the expressions that read the buffer
 * are evaluated too or, where that is cheaper, moved to a copy of it. */
#ifndef LUAGPU_RUNTIME_HAZARD_H
#define LUAGPU_RUNTIME_HAZARD_H

#include "runtime/fuse/expression.h"

static inline bool buffer_before_read(Buffer *buffer, Error *error) {
    return !buffer->pending || expression_evaluate(buffer, error);
}

bool buffer_protect_readers(Buffer *buffer, Error *error);

/* Its memory stays where it is. */
static inline bool buffer_before_write(Buffer *buffer, Error *error) {
    return buffer_before_read(buffer, error) &&
           (!buffer->reader_count || buffer_protect_readers(buffer, error));
}

/* Comes before code outside the library is shown the memory, which from then on stays put. */
static inline bool buffer_expose(Buffer *buffer, Error *error) {
    if (!buffer_before_write(buffer, error))
        return false;
    buffer->is_exposed = true;
    return true;
}

/* About how many bytes buffer_before_write would move for the sake of readers. */
uint64_t buffer_protection_cost(const Buffer *buffer);

/* Whether all of the buffer's readers will be gone once one reference to `last` is released. */
bool buffer_readers_end_with(const Buffer *buffer, const Buffer *last);

/* Writes without a copy: `buffer` takes the memory of `contents`, which has its size, and its
 * readers move to `contents` along with its old memory. */
void buffer_replace(Buffer *buffer, Buffer *contents);

#endif
