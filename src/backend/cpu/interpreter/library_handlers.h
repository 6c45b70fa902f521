/* The math library. A uniform value goes through the same vector function as a varying one, so
 * the bits do not depend on which it is. See group.h. */

/* SLEEF gives up and returns an infinity near the top of some functions' ranges, so the C library
 * has the last word on those lanes. */
#define DEFINE_LIBRARY(type)                                                                \
    INLINE void call_##type(const Op *op, Held##type *out, const Held##type *xs,            \
                            const Held##type *ys, unsigned wanted) {                        \
        typedef Held##type Vector __attribute__((vector_size(VECTOR_BYTES), aligned(4)));   \
        const IrInstr *instr = op->details->instr;                                          \
        enum { PER_VECTOR = sizeof(Vector) / sizeof *out };                                 \
        Held##type results[GROUP];                                                          \
        if (op->vector_function) {                                                          \
            for (size_t i = 0; i < GROUP; i += PER_VECTOR) {                                \
                Vector x = *(const Vector *)(xs + i), y = *(const Vector *)(ys + i);        \
                if (wanted >> i & ((1 << PER_VECTOR) - 1))                                  \
                    x = instr->arg_count == 1                                               \
                            ? ((Vector(*)(Vector))op->vector_function)(x)                   \
                            : ((Vector(*)(Vector, Vector))op->vector_function)(x, y);       \
                *(Vector *)(results + i) = x;                                               \
            }                                                                               \
            wanted &= LANES_WHERE(i, results[i] == INFINITY || results[i] == -INFINITY);    \
        }                                                                                   \
        EACH_LANE_OF (i, 0, wanted)                                                         \
            results[i] = (Held##type)library_exact(instr->op, IR_##type, xs[i], ys[i]);     \
        memcpy(out, results, sizeof results);                                               \
    }                                                                                       \
                                                                                            \
    INLINE const Op *library_##type(const Op *op, Frame *frame, bool varies) {              \
        enum { SIZE = sizeof(Held##type) };                                                 \
        const OpDetails *details = op->details;                                             \
        Operand x = details->operands.items[0];                                             \
        Operand y = details->operands.items[details->operands.count - 1];                   \
        Splat x_splat, y_splat, result;                                                     \
        fill_splat(&x_splat, AT(x.offset), SIZE);                                           \
        fill_splat(&y_splat, AT(y.offset), SIZE);                                           \
        if (!varies) {                                                                      \
            call_##type(op, (void *)&result, (void *)&x_splat, (void *)&y_splat, 1);        \
            memcpy(AT(op->result), &result, SIZE);                                          \
            return op + 1;                                                                  \
        }                                                                                   \
        EACH_GROUP (lane)                                                                   \
            if (lanes_on(frame, lane))                                                      \
                call_##type(op, (Held##type *)AT(op->result) + lane,                        \
                            group_of(AT(x.offset), x.varies ? NULL : &x_splat, lane, SIZE), \
                            group_of(AT(y.offset), y.varies ? NULL : &y_splat, lane, SIZE), \
                            lanes_on(frame, lane));                                         \
        return op + 1;                                                                      \
    }                                                                                       \
                                                                                            \
    HANDLER(uniform_library_##type) {                                                       \
        return library_##type(op, frame, false);                                            \
    }                                                                                       \
    HANDLER(varying_library_##type) {                                                       \
        return library_##type(op, frame, true);                                             \
    }

DEFINE_LIBRARY(F32)
DEFINE_LIBRARY(F64)

#define LIBRARY_HANDLERS                                    \
    .library = {{uniform_library_F32, varying_library_F32}, \
                {uniform_library_F64, varying_library_F64}}
