/* Lanes apply an atomic one after another. Memory that no other core can reach needs no lock. */
#include "backend/cpu/interpreter/machine.h"
#include "backend/cpu/plan.h"

#include <sched.h>

enum { SPINS_BETWEEN_YIELDS = 1 << 14 };

INLINE IrScalar add(Dtype dtype, IrScalar a, IrScalar b) {
    IrScalar sum = {0};
    if (dtype == DTYPE_F32)
        sum.f32 = a.f32 + b.f32;
    else if (dtype == DTYPE_F64)
        sum.f64 = a.f64 + b.f64;
    else
        sum.bits = a.bits + b.bits;
    return sum;
}

static IrScalar combine(IrOp op, Dtype dtype, IrScalar a, IrScalar b) {
    return ir_evaluate(op, dtype_info[dtype].value, (IrScalar[3]){a, b});
}

INLINE IrScalar updated(IrAtomic atomic, Dtype dtype, IrScalar a, IrScalar b, IrScalar c) {
    bool is_float = dtype == DTYPE_F32 || dtype == DTYPE_F64;
    bool is_signed = dtype == DTYPE_I32 || dtype == DTYPE_I64;
    switch (atomic) {
    case IR_ATOMIC_ADD: return add(dtype, a, b);
    case IR_ATOMIC_MIN:
        return combine(is_float ? IR_FMIN : is_signed ? IR_SMIN : IR_UMIN, dtype, a, b);
    case IR_ATOMIC_MAX:
        return combine(is_float ? IR_FMAX : is_signed ? IR_SMAX : IR_UMAX, dtype, a, b);
    case IR_ATOMIC_AND: return (IrScalar){.bits = a.bits & b.bits};
    case IR_ATOMIC_OR: return (IrScalar){.bits = a.bits | b.bits};
    case IR_ATOMIC_XOR: return (IrScalar){.bits = a.bits ^ b.bits};
    case IR_ATOMIC_CAS: return a.bits == b.bits ? c : a;
    case IR_ATOMIC_INCREMENT: return (IrScalar){.bits = a.u32 >= b.u32 ? 0 : a.u32 + 1};
    case IR_ATOMIC_DECREMENT:
        return (IrScalar){.bits = a.u32 == 0 || a.u32 > b.u32 ? b.u32 : a.u32 - 1};
    default: return b;
    }
}

INLINE IrScalar read_element(const void *elements, size_t index, bool wide) {
    return (IrScalar){
        .bits = wide ? __atomic_load_n((const uint64_t *)elements + index, __ATOMIC_RELAXED)
                     : __atomic_load_n((const uint32_t *)elements + index, __ATOMIC_RELAXED)};
}

INLINE void write_element(void *elements, size_t index, bool wide, IrScalar value) {
    if (wide)
        ((uint64_t *)elements)[index] = value.bits;
    else
        ((uint32_t *)elements)[index] = value.u32;
}

/* False, with `old` brought up to date, when another core got there first. */
INLINE bool replace_element(void *elements, size_t index, bool wide, IrScalar *old,
                            IrScalar value) {
    if (wide)
        return __atomic_compare_exchange_n((uint64_t *)elements + index, &old->bits, value.bits,
                                           false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    return __atomic_compare_exchange_n((uint32_t *)elements + index, &old->u32, value.u32, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

typedef struct {
    IrAtomic atomic;
    Dtype dtype;
    bool wide, wide_index, is_contended;
} Kind;

typedef struct {
    const void *values;
    size_t lane_mask; /* 0 for a uniform */
} Source;

INLINE Source source(const Op *op, Frame *frame, size_t position) {
    const Operand *operand = &op->details->operands.items[position];
    return (Source){AT(operand->offset), operand->varies ? SIZE_MAX : 0};
}

INLINE IrScalar value_in(Source from, size_t lane, bool wide) {
    lane &= from.lane_mask;
    return (IrScalar){.bits = wide ? ((const uint64_t *)from.values)[lane]
                                   : ((const uint32_t *)from.values)[lane]};
}

/* All lanes update one element, so they do it on a copy and publish that once. */
INLINE const Op *update_one(const Op *op, Frame *frame, Kind kind) {
    const Window *window = AT(op->window);
    uint64_t index = value_in(source(op, frame, ACCESS_UNIFORM), 0, kind.wide_index).bits;
    if (index >= window->limit)
        return machine_fault(op, frame, 0);
    Source first = source(op, frame, ACCESS_OPERANDS);
    Source second = source(op, frame, ACCESS_OPERANDS + (kind.atomic == IR_ATOMIC_CAS));
    IrScalar old = read_element(window->base, index * window->scale, kind.wide), value;
    IrScalar seen[MAX_LANES];
    do {
        value = old;
        EACH_LANE (lane) {
            seen[lane] = value;
            value = updated(kind.atomic, kind.dtype, value, value_in(first, lane, kind.wide),
                            value_in(second, lane, kind.wide));
            value.bits = kind.wide ? value.bits : value.u32;
        }
    } while (!replace_element(window->base, index * window->scale, kind.wide, &old, value));
    if (op->result)
        EACH_LANE (lane)
            write_element(AT(op->result), lane, kind.wide, seen[lane]);
    return op + 1;
}

INLINE uint64_t index_of(Source indices, uint64_t uniform, size_t lane, Kind kind) {
    uint64_t index = uniform + value_in(indices, lane, kind.wide_index).bits;
    return kind.wide_index ? index : (uint32_t)index;
}

/* Counts or sums for lanes that are all on, up to the first few that hold a fault, and says how far
 * it got. Indices are read ahead, since some processors hold each load until the addresses of all
 * earlier stores are known. */
INLINE size_t add_densely(const Window *window, Source indices, uint64_t uniform, Source values,
                          size_t lane, size_t end, Kind kind) {
    enum { AHEAD = 8 };
    for (; lane < end; lane += AHEAD) {
        uint64_t at[AHEAD];
#pragma GCC unroll 8
        for (size_t i = 0; i < AHEAD; i++)
            if ((at[i] = index_of(indices, uniform, lane + i, kind)) >= window->limit)
                return lane;
#pragma GCC unroll 8
        for (size_t i = 0; i < AHEAD; i++) {
            IrScalar old = {.bits = kind.wide ? ((const uint64_t *)window->base)[at[i]]
                                              : ((const uint32_t *)window->base)[at[i]]};
            write_element(window->base, at[i], kind.wide,
                          add(kind.dtype, old, value_in(values, lane + i, kind.wide)));
        }
    }
    return end;
}

INLINE const Op *update_each(const Op *op, Frame *frame, Kind kind) {
    const Window window = *(const Window *)AT(op->window);
    uint64_t uniform = value_in(source(op, frame, ACCESS_UNIFORM), 0, kind.wide_index).bits;
    Source indices = {AT(op->args[ACCESS_VARYING]), SIZE_MAX};
    Source first = source(op, frame, ACCESS_OPERANDS);
    Source second = source(op, frame, ACCESS_OPERANDS + (kind.atomic == IR_ATOMIC_CAS));
    void *results = op->result ? AT(op->result) : NULL;
    size_t done = 0;
    if (kind.atomic == IR_ATOMIC_ADD && !kind.is_contended && !results && window.scale == 1 &&
        is_dense(frame)) {
        IrScalar same = value_in(first, 0, kind.wide);
        done = first.lane_mask
                   ? add_densely(&window, indices, uniform, (Source){first.values, SIZE_MAX},
                                 frame->first, frame->end, kind)
                   : add_densely(&window, indices, uniform, (Source){&same, 0}, frame->first,
                                 frame->end, kind);
        if (done == frame->end)
            return op + 1;
    }
    EACH_LANE (lane) {
        if (lane < done)
            continue;
        uint64_t index = index_of(indices, uniform, lane, kind);
        if (index >= window.limit)
            return machine_fault(op, frame, lane);
        index *= window.scale;
        IrScalar b = value_in(first, lane, kind.wide), c = value_in(second, lane, kind.wide);
        IrScalar old = read_element(window.base, index, kind.wide), value;
        do
            value = updated(kind.atomic, kind.dtype, old, b, c);
        while (kind.is_contended && !replace_element(window.base, index, kind.wide, &old, value));
        if (!kind.is_contended)
            write_element(window.base, index, kind.wide, value);
        if (results)
            write_element(results, lane, kind.wide, old);
    }
    return op + 1;
}

INLINE const Op *update(const Op *op, Frame *frame, Kind kind, bool is_contended) {
    if (!op->details->operands.items[ACCESS_VARYING].varies)
        return update_one(op, frame, kind);
    if (!is_contended)
        return update_each(op, frame, kind);
    kind.is_contended = true;
    return update_each(op, frame, kind);
}

/* Counting and summing are nearly all that kernels do with atomics, so each gets its own code. */
static const Op *update_any(const Op *op, Frame *frame, bool is_contended) {
    const IrInstr *instr = op->details->instr;
    Kind kind = {instr->access.atomic, instr->access.dtype, ir_type_is_wide(instr->type),
                 instr->args[0]->type == IR_I64, false};
    if (kind.atomic != IR_ATOMIC_ADD || kind.wide_index)
        return update(op, frame, kind, is_contended);
#define ADDING(type, is_wide)                                                              \
    update(op, frame, (Kind){.atomic = IR_ATOMIC_ADD, .dtype = (type), .wide = (is_wide)}, \
           is_contended)
    if (ir_type_is_float(instr->type))
        return kind.wide ? ADDING(DTYPE_F64, true) : ADDING(DTYPE_F32, false);
    return kind.wide ? ADDING(DTYPE_U64, true) : ADDING(DTYPE_U32, false);
}

const Op *run_atomic(const Op *op, Frame *frame) {
    bool is_contended =
        !frame->is_alone && op->details->instr->access.object->space == IR_SPACE_GLOBAL;
    if (!is_contended || !frame->atomics_lock)
        return update_any(op, frame, is_contended);
    for (unsigned tries = 1; *frame->atomics_lock || atomic_exchange(frame->atomics_lock, true);
         tries++)
        if (tries % SPINS_BETWEEN_YIELDS == 0)
            sched_yield();
    const Op *next = update_any(op, frame, false);
    atomic_store_explicit(frame->atomics_lock, false, memory_order_release);
    return next;
}
