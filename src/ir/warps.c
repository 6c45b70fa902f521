#include "ir/warps.h"

#include "ir/passes.h"
#include "ir/step/spins.h"

static IrInstr *thread_in_block(IrBuilder *b) {
    IrInstr *thread = ir_position(b, IR_THREAD_ID, 2);
    for (uint32_t axis = 2; axis-- > 0;) {
        thread = ir_op2(b, IR_MUL, thread, ir_position(b, IR_BLOCK_DIM, axis));
        thread = ir_op2(b, IR_ADD, thread, ir_position(b, IR_THREAD_ID, axis));
    }
    return thread;
}

static IrInstr *within_warp(IrBuilder *b, IrInstr *value) {
    return ir_op2(b, IR_AND, value, ir_i32(b, IR_WARP_SIZE - 1));
}

IrInstr *ir_warp_lane(IrBuilder *b) {
    return within_warp(b, thread_in_block(b));
}

/* As PTX defines shfl.sync. */
static IrInstr *source_lane(IrBuilder *b, IrShuffle mode, IrInstr *operand, IrInstr *width) {
    IrInstr *own = ir_warp_lane(b), *inner = within_warp(b, ir_op2(b, IR_SUB, width, ir_i32(b, 1)));
    IrInstr *last = ir_op2(b, IR_OR, own, inner), *first = ir_op2(b, IR_XOR, last, inner);
    if (mode == IR_SHUFFLE_INDEX)
        return ir_op2(b, IR_OR, first, ir_op2(b, IR_AND, operand, inner));
    IrOp move = mode == IR_SHUFFLE_UP ? IR_SUB : mode == IR_SHUFFLE_DOWN ? IR_ADD : IR_XOR;
    IrInstr *wanted = ir_op2(b, move, own, within_warp(b, operand));
    IrInstr *is_inside =
        mode == IR_SHUFFLE_UP ? ir_op2(b, IR_SLE, first, wanted) : ir_op2(b, IR_SLE, wanted, last);
    return ir_op3(b, IR_SELECT, is_inside, wanted, own);
}

static IrInstr *shuffle_words(IrBuilder *b, IrInstr *value, IrInstr *lane) {
    switch (value->type) {
    case IR_BOOL:
        value = ir_op3(b, IR_SELECT, value, ir_i32(b, 1), ir_i32(b, 0));
        return ir_op2(b, IR_NE, shuffle_words(b, value, lane), ir_i32(b, 0));
    case IR_F32:
        return ir_op1(b, IR_BITS_F32, shuffle_words(b, ir_op1(b, IR_F32_BITS, value), lane));
    case IR_F64:
        return ir_op1(b, IR_BITS_F64, shuffle_words(b, ir_op1(b, IR_F64_BITS, value), lane));
    case IR_I64: {
        IrInstr *half = ir_int(b, IR_I64, 32);
        IrInstr *low = shuffle_words(b, ir_op1(b, IR_WRAP, value), lane);
        IrInstr *high = shuffle_words(b, ir_op1(b, IR_WRAP, ir_op2(b, IR_USHR, value, half)), lane);
        high = ir_op2(b, IR_SHL, ir_op1(b, IR_ZEXT, high), half);
        return ir_op2(b, IR_OR, high, ir_op1(b, IR_ZEXT, low));
    }
    default: return ir_emit(b, IR_SHUFFLE, IR_I32, 2, (IrInstr *[]){value, lane});
    }
}

IrInstr *ir_shuffle(IrBuilder *b, IrShuffle mode, IrInstr *value, IrInstr *operand,
                    IrInstr *width) {
    return shuffle_words(b, value, source_lane(b, mode, operand, width));
}

IrInstr *ir_ballot(IrBuilder *b, IrInstr *condition) {
    return ir_emit(b, IR_BALLOT, IR_I32, 1, &condition);
}

void ir_warp_sync(IrBuilder *b) {
    ir_emit(b, IR_WARP_SYNC, IR_VOID, 0, NULL);
}

void ir_warp_mask(IrBuilder *b, IrInstr *mask) {
    ir_emit(b, IR_WARP_MASK, IR_VOID, 1, &mask);
}

/* Each thread has a word of shared memory, which is zero except while it offers a value. */
typedef struct {
    IrObject *words;
    IrInstr *thread, *warp_start, *warp_end;
} Exchange;

static IrInstr *access_word(IrBuilder *b, const Exchange *exchange, IrInstr *index,
                            IrInstr *stored) {
    IrInstr *access = ir_emit(b, stored ? IR_STORE : IR_LOAD, stored ? IR_VOID : IR_I32,
                              stored ? 2 : 1, (IrInstr *[]){index, stored});
    access->access =
        (IrAccess){.dtype = DTYPE_U32, .in_bounds = true, .object = exchange->words, .scale = 1};
    return access;
}

static Exchange open_exchange(IrKernel *kernel) {
    IrBuilder b = ir_builder_before(kernel, kernel->body.first);
    Exchange exchange = {ir_object_create(kernel, IR_SPACE_SHARED, "lanes", kernel->place),
                         thread_in_block(&b), NULL, ir_i32(&b, 1)};
    IrObject *words = exchange.words;
    words->element_size = words->alignment = sizeof(uint32_t);
    words->size = IR_MAX_BLOCK_THREADS * sizeof(uint32_t);
    words->is_read = words->is_written = true;
    for (uint32_t axis = 0; axis < 3; axis++)
        exchange.warp_end =
            ir_op2(&b, IR_MUL, exchange.warp_end, ir_position(&b, IR_BLOCK_DIM, axis));
    exchange.warp_start = ir_op2(&b, IR_AND, exchange.thread, ir_i32(&b, -IR_WARP_SIZE));
    exchange.warp_end = ir_op2(&b, IR_UMIN, exchange.warp_end,
                               ir_op2(&b, IR_ADD, exchange.warp_start, ir_i32(&b, IR_WARP_SIZE)));
    access_word(&b, &exchange, exchange.thread, ir_i32(&b, 0));
    return exchange;
}

static IrInstr *word_of_lane(IrBuilder *b, const Exchange *exchange, IrInstr *lane) {
    IrInstr *source = ir_op2(b, IR_OR, exchange->warp_start, within_warp(b, lane));
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_ULT, source, exchange->warp_end),
                  access_word(b, exchange, source, NULL), ir_i32(b, 0));
}

static IrInstr *words_together(IrBuilder *b, const Exchange *exchange) {
    IrVariable *at = ir_variable_create(b->kernel, IR_I32, "lane");
    IrVariable *bits = ir_variable_create(b->kernel, IR_I32, "ballot");
    ir_set(b, at, exchange->warp_start);
    ir_set(b, bits, ir_i32(b, 0));
    IrInstr *loop = ir_begin_loop(b), *index = ir_get(b, at);
    IrInstr *done = ir_begin_if(b, ir_op2(b, IR_ULE, exchange->warp_end, index));
    ir_break(b, loop);
    ir_end(b, done);
    IrInstr *bit = ir_op2(b, IR_SHL, access_word(b, exchange, index, NULL), index);
    ir_set(b, bits, ir_op2(b, IR_OR, ir_get(b, bits), bit));
    ir_set(b, at, ir_op2(b, IR_ADD, index, ir_i32(b, 1)));
    ir_end(b, loop);
    return ir_get(b, bits);
}

static void loose_barrier(IrBuilder *b) {
    ir_emit(b, IR_BARRIER, IR_VOID, 0, NULL)->is_loose = true;
}

static IrInstr *exchange_words(IrBuilder *b, const Exchange *exchange, const IrInstr *instr) {
    bool is_ballot = instr->op == IR_BALLOT;
    IrInstr *offered = instr->args[0];
    access_word(b, exchange, exchange->thread,
                is_ballot ? ir_op3(b, IR_SELECT, offered, ir_i32(b, 1), ir_i32(b, 0)) : offered);
    loose_barrier(b);
    IrInstr *result =
        is_ballot ? words_together(b, exchange) : word_of_lane(b, exchange, instr->args[1]);
    loose_barrier(b);
    access_word(b, exchange, exchange->thread, ir_i32(b, 0));
    return result;
}

static bool refuse_calls_under_lock(IrKernel *kernel, Arena *scratch) {
    const IrInstr *call = find_warp_call_under_lock(scratch, kernel);
    if (call)
        source_fail(kernel->arena, call->place,
                    "a warp's threads work together here while it holds a lock or a flag that "
                    "other warps wait for, which would hang on OpenCL; wait as a whole block, or "
                    "use cpu or cuda");
    return false;
}

void ir_emulate_warps(IrKernel *kernel) {
    ir_run_pass(kernel, refuse_calls_under_lock);
    Exchange exchange = {0};
    bool changed = false;
    for (IrInstr *instr = kernel->body.first, *next; instr; instr = next) {
        next = ir_walk_next(instr, &kernel->body);
        if (!ir_op_has(instr->op, IR_WARP))
            continue;
        changed = true;
        IrBuilder b = ir_builder_before(kernel, instr);
        if (instr->op == IR_WARP_SYNC) {
            loose_barrier(&b);
            ir_remove(instr);
            continue;
        }
        if (!exchange.words)
            exchange = open_exchange(kernel);
        ir_update_args(instr);
        ir_replace(instr, exchange_words(&b, &exchange, instr));
    }
    if (changed) {
        ir_update_all(kernel);
        ir_tidy(kernel);
    }
}
