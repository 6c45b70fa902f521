#include "backend/cpu/interpreter/shadow.h"

typedef struct {
    uintptr_t start, end;
    unsigned shift;
    bool is_written;
} Span;

/* Empty for a window in another space. */
static Span span_of(const Placed *placed, const Frame *frame, IrSpace space) {
    const Window *window = (const Window *)((const char *)frame + placed->offset);
    const IrAccess *access = &placed->instr->access;
    size_t size = dtype_info[access->dtype].size;
    uintptr_t start = (uintptr_t)window->base;
    if (access->object->space != space || !window->limit)
        return (Span){0};
    return (Span){start, start + window->count * size, (unsigned)__builtin_ctzll(size),
                  access->object->is_written || space == IR_SPACE_SHARED};
}

static bool overlap(Span one, Span other) {
    return one.start < other.end && other.start < one.end;
}

static Span with_all_that_overlap(Span span, const Code *code, const Frame *frame, IrSpace space) {
    for (size_t length = 0; length != span.end - span.start;) {
        length = span.end - span.start;
        LIST_EACH (placed, &code->windows) {
            Span other = span_of(placed, frame, space);
            if (overlap(span, other))
                span = (Span){other.start < span.start ? other.start : span.start,
                              other.end > span.end ? other.end : span.end,
                              other.shift < span.shift ? other.shift : span.shift,
                              other.is_written || span.is_written};
        }
    }
    return span;
}

size_t shadows_lay_out(Shadow *shadows, const Code *code, const Frame *frame, IrSpace space) {
    const Placed *windows = code->windows.items;
    size_t cell_count = 0;
    for (size_t i = 0; i < code->windows.count; i++) {
        if (shadows[i].has_cells)
            continue;
        Span whole = with_all_that_overlap(span_of(&windows[i], frame, space), code, frame, space);
        if (!whole.is_written)
            continue;
        for (size_t k = i; k < code->windows.count; k++) {
            Span part = span_of(&windows[k], frame, space);
            if (overlap(whole, part))
                shadows[k] = (Shadow){true, whole.shift,
                                      cell_count + ((part.start - whole.start) >> whole.shift)};
        }
        cell_count += (whole.end - whole.start) >> whole.shift;
    }
    return cell_count;
}
