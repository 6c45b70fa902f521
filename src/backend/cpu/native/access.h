/* access.h: what the printers of loads and stores share. Each access has one test for the chunk,
 * and a fast path that it guards. The variables base<n> and limit<n> hold the Window at offset n.
 */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_ACCESS_H
#define LUAGPU_BACKEND_CPU_NATIVE_ACCESS_H

#include "backend/cpu/native/writer.h"

/* Up to this many words apart, whole vectors and shuffles beat moving each lane. */
enum { MAX_RECORD_WORDS = 16 };

typedef struct {
    Writer *writer;
    const Step *step;
    const IrAccess *ir;
    const Register *uniform, *varying, *value;
    PatternForm form;
    bool stores, is_wide;
    uint32_t window, scale, size;
    const char *elements; /* a pointer to the one at index 0 */
    const char *element_type, *index_type;
    const char *bits_type; /* I32 or I64: floats move as integers */
    const char *mask;
} Access;

Access access_of(Writer *writer, const Step *step);

/* The offset in the frame of what it remembers from one batch to the next. */
uint32_t history_of(const Access *access);

/* An access's index is `origin` + its pattern + a constant, which gives it a place in elements. */
typedef struct {
    const IrInstr *origin;
    int64_t place;
} Field;

Field field_of(const Access *access);

const char *stored_bits(const Access *access, bool as_vector);
void write_result(const Access *access, const char *bits);

/* Has the interpreter run the access if it `fails`, and opens the block for the fast path. A NULL
 * test cannot fail. */
void write_guard(const Access *access, const char *fails);

/* Whether a store goes round the caches in a launch that `streams`. */
bool may_stream(const Access *access);

/* Moves each vector to or from the consecutive elements that start at `first`. */
void write_run(const Access *access, const char *first);

/* For a pattern with a stride. Defines at$, the index of each vector's first lane, and gives the
 * test for whether any index from `before` below those to `after` above is out of bounds. */
const char *write_starts(const Access *access, int64_t before, int64_t after);

/* What the loop adds to an index in each turn, if that is plain to see; otherwise 0. */
int64_t index_step(const IrInstr *index, const IrInstr *loop);

bool may_overlap(const Source *source, const IrObject *one, const IrObject *other);

void write_scattered(const Access *access);
void write_row(const Access *access);

/* Prints the access as part of a record, unless it cannot be one. */
bool write_field(const Access *access);

#endif
