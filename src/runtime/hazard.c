#include "runtime/hazard.h"

#include "runtime/work.h"

/* Evaluating a reader may need a new kernel, so it is taken to cost more than its bytes. */
enum { LAUNCH_BYTES = 4096, READER_WEIGHT = 4 };

static Buffer *reader_at(const Ring *link) {
    return RING_MEMBER(link, Operand, link)->reader;
}

uint64_t buffer_protection_cost(const Buffer *buffer) {
    uint64_t cost = 0;
    for (const Ring *link = buffer->readers.next; link != &buffer->readers && cost < buffer->size;
         link = link->next)
        cost += READER_WEIGHT * (reader_at(link)->size + LAUNCH_BYTES);
    return cost < buffer->size ? cost : buffer->size;
}

static void move_readers(Buffer *from, Buffer *to) {
    while (from->reader_count) {
        Operand *operand = RING_MEMBER(from->readers.next, Operand, link);
        ring_remove(&operand->link);
        ring_add_first(&to->readers, &operand->link);
        operand->layout.buffer = to;
        from->reader_count--, from->references--;
        to->reader_count++, to->references++;
    }
}

static bool move_readers_to_copy(Buffer *buffer, Error *error) {
    Device *device = buffer->device;
    Buffer *copy = buffer_create(device, buffer->size, error);
    bool copied =
        copy && work_copy(device, buffer_binding(copy), device, buffer_binding(buffer), error);
    if (copied)
        move_readers(buffer, copy);
    buffer_release(copy);
    return copied;
}

bool buffer_protect_readers(Buffer *buffer, Error *error) {
    if (buffer_protection_cost(buffer) == buffer->size)
        return move_readers_to_copy(buffer, error);
    while (buffer->reader_count)
        if (!expression_evaluate(reader_at(buffer->readers.next), error))
            return false;
    return true;
}

static bool readers_end_with(const Buffer *buffer, const Buffer *last, uint64_t visit) {
    for (const Ring *link = buffer->readers.next; link != &buffer->readers; link = link->next) {
        const Buffer *reader = reader_at(link);
        if (reader->pending->visit == visit)
            continue;
        reader->pending->visit = visit;
        if (reader->references != reader->reader_count + (reader == last) ||
            !readers_end_with(reader, last, visit))
            return false;
    }
    return true;
}

bool buffer_readers_end_with(const Buffer *buffer, const Buffer *last) {
    return readers_end_with(buffer, last, ++buffer->device->runtime->visits);
}

void buffer_replace(Buffer *buffer, Buffer *contents) {
    Memory old = buffer->memory;
    buffer->memory = contents->memory;
    contents->memory = old;
    move_readers(buffer, contents);
}
