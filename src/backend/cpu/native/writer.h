/* writer.h: what the parts of the generator share.
 *
 * A region runs a chunk of lanes at a time, starting at the C variable `l`. A chunk is several
 * vectors, interleaved so that their latencies overlap: a line is written once with `$` for the
 * vector's number, and printed once for each. Masks are the variables m<level>_$. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_WRITER_H
#define LUAGPU_BACKEND_CPU_NATIVE_WRITER_H

#include "backend/cpu/native/generate.h"

enum { MAX_VECTORS = 4 };

/* What all of one source has in common. */
typedef struct {
    Arena *arena;
    const Code *code;
    const Frame *frame;
    Step *const *steps;
    bool are_apart;
    bool is_full;            /* outside its branches, every lane of a batch is on */
    struct Record **records; /* by position: the one that an access belongs to */
    uint32_t *row_ends;      /* by position: for an access with a tile, where its loop is over */
    unsigned shuffle_count;
    Text definitions, body;
    bool defined[IR_OP_COUNT][IR_TYPE_COUNT];
} Source;

typedef LIST(const Step *) Loops;

/* A stretch of steps, and how it is being printed. */
typedef struct {
    Source *source;
    uint32_t begin, end;
    unsigned lanes, vectors;  /* in a vector (1 for scalar code), and in a chunk */
    bool has_chunks;          /* false when nothing in it varies */
    const char *scope;        /* makes its names unique */
    const char *lane;         /* the C variable that holds its first lane */
    bool *is_local;           /* by register: it is in a C variable, not in its slot */
    unsigned level;           /* of the mask in force */
    const Step *guard;        /* the SPLIT that made it, if its lanes only take values and EXIT */
    Loops loops;              /* the heads of those that are open */
    LIST(uint32_t) histories; /* the offsets of those that it keeps */
    LIST(const Step *) rows;  /* its accesses that have tiles */
} Writer;

#define FORMAT(writer, ...) arena_format((writer)->source->arena, __VA_ARGS__)

/* Once, and once for each vector. */
void write_line(Writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
void write_each(Writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);

/* function(function(text for vector 0, text for vector 1), ...). */
const char *combined(Writer *writer, const char *function, const char *text);

const char *for_first_vector(Writer *writer, const char *text);

/* The prelude's name for something, in this writer's width. */
const char *vocabulary(Writer *writer, const char *name);
const char *prelude_type(IrType type);

/* The first lane of vector `$`. */
const char *lane_of_vector(Writer *writer);
const char *mask_at(Writer *writer, unsigned level);
const char *any_of(Writer *writer, const char *mask);
/* A mask's lanes in the whole chunk, as a uint64_t. */
const char *bits_of_chunk(Writer *writer, const char *mask);

/* A register's C variable; and its value, as a scalar when it is uniform or always as a vector. */
const char *variable_of(Writer *writer, const Register *reg);
const char *scalar_of(Writer *writer, const Register *reg);
const char *vector_of(Writer *writer, const Register *reg);
const char *slot_of(Writer *writer, const Register *reg);

/* Between a register's variable and its slot, if it has both. */
void write_spill(Writer *writer, const Register *reg);
void write_reload(Writer *writer, const Register *reg);

/* A block that has the interpreter run the step, and abandons the chunk after a fault. */
void write_interpreted(Writer *writer, const Step *step);
/* The same for a step that is sure to fault if it `fails`, so nothing is kept across the call. */
void write_fault(Writer *writer, const Step *step, const char *fails);

/* The name of an operation on operands of `type`, which the source then defines. */
const char *operation(Writer *writer, IrOp op, IrType type, bool on_vectors);

void write_compute(Writer *writer, const Step *step);
void write_copy(Writer *writer, const Step *step);
void write_access(Writer *writer, const Step *step);
/* See rows.c. The first starts a chunk, and the second comes before each position in it. */
void declare_rows(Writer *writer);
void close_rows(Writer *writer, uint32_t position);
/* Labels, jumps, masks and checks. */
void write_control(Writer *writer, const Step *step);

/* Whether a step loads or stores lane by lane. */
bool is_scattered(const Source *source, const Step *step);
/* Whether an access needs neither that nor shuffles. */
bool is_plain_access(const Source *source, const Step *step);

/* Whether each lane of an access moves on by one element in each turn of the innermost open loop,
 * from a start that it looked up, as along a sparse row. */
bool walks(const Writer *writer, const Step *step);

/* Runs the lanes that are left in a masked loop one by one, each to its end. */
void write_loop_by_lanes(Writer *outer, const Step *repeat);

#endif
