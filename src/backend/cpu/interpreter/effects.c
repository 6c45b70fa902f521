/* The operations that are too rare, or too serial, to gain from an instruction set. */
#include "backend/cpu/interpreter/machine.h"
#include "backend/report.h"

#include <stdatomic.h>

/* The lane whose thread is now in `lane`, before loops packed it. */
static size_t original_lane(const Frame *frame, size_t lane) {
    for (uint32_t i = frame->swap_count; i-- > 0;) {
        Swap swap = frame->swaps[i];
        lane = lane == swap.low ? swap.high : lane == swap.high ? swap.low : lane;
    }
    return lane;
}

static const Op *stop(const Op *op, Frame *frame, FrameState state) {
    frame->state = state;
    frame->stopped_at = op;
    return NULL;
}

const Op *machine_fault(const Op *op, Frame *frame, size_t lane, uint64_t index) {
    frame->fault_lane = (uint32_t)original_lane(frame, lane);
    frame->fault_index = (int64_t)index;
    return stop(op, frame, FRAME_FAULTED);
}

const Op *run_end(const Op *op, Frame *frame) {
    return stop(op, frame, FRAME_FINISHED);
}

const Op *run_yield(const Op *op, Frame *frame) {
    return stop(op, frame, FRAME_YIELDED);
}

/* One word of a BOOL that may be uniform. */
static uint64_t truths(const Frame *frame, Operand condition, size_t word) {
    if (!condition.varies)
        return -operand_in_lane(frame, condition, 0).bits;
    return ((const Bits *)((const char *)frame + condition.offset))->words[word];
}

const Op *run_vote(const Op *op, Frame *frame) {
    uint32_t votes = 0;
    EACH_WORD (word, frame->mask)
        votes += (uint32_t)__builtin_popcountll(
            frame->mask->on.words[word] & truths(frame, op->details->operands.items[0], word));
    *(uint32_t *)AT(op->result) = frame->votes = votes;
    return op + 1;
}

const Op *run_barrier(const Op *op, Frame *frame) {
    frame->votes = 0;
    if (op->result)
        run_vote(op, frame);
    return stop(op, frame, FRAME_AT_BARRIER);
}

const Op *run_fence(const Op *op, Frame *frame) {
    (void)frame;
    atomic_thread_fence(memory_order_seq_cst);
    return op + 1;
}

const Op *run_check(const Op *op, Frame *frame) {
    const Operand *operands = op->details->operands.items;
    if (!operands[0].varies && truths(frame, operands[0], 0))
        return op + 1;
    EACH_WORD (word, frame->mask) {
        uint64_t failed = frame->mask->on.words[word] & ~truths(frame, operands[0], word);
        if (!failed)
            continue;
        size_t lane = word * WORD_LANES + (size_t)__builtin_ctzll(failed);
        bool has_index = op->details->operands.count > 1;
        return machine_fault(op, frame, lane,
                             has_index ? operand_in_lane(frame, operands[1], lane).bits : 0);
    }
    return op + 1;
}

const Op *run_print(const Op *op, Frame *frame) {
    const OpDetails *details = op->details;
    IrScalar values[details->operands.count + 1];
    EACH_LANE (lane) {
        for (size_t i = 0; i < details->operands.count; i++)
            values[i] = operand_in_lane(frame, details->operands.items[i], lane);
        report_print(frame->kernel, details->instr, values);
    }
    return op + 1;
}

const Op *run_survey(const Op *op, Frame *frame) {
    Operand pattern = op->details->operands.items[0];
    PatternFacts facts = {.low = INT64_MAX, .high = INT64_MIN};
    bool runs = true, line = true, steps = true;
    uint64_t group_start = 0;
    for (size_t lane = 0; lane < frame->lanes; lane++) {
        IrScalar scalar = operand_in_lane(frame, pattern, lane);
        int64_t value = pattern.type == IR_I64 ? scalar.i64 : scalar.i32;
        facts.first = lane ? facts.first : value;
        group_start = lane % GROUP ? group_start : (uint64_t)value;
        line &= (uint64_t)value == (uint64_t)facts.first + lane;
        runs &= (uint64_t)value == group_start + lane % GROUP;
        steps &= (uint64_t)value == group_start;
        facts.low = value < facts.low ? value : facts.low;
        facts.high = value > facts.high ? value : facts.high;
    }
    facts.kind = line ? PATTERN_LINE : runs ? PATTERN_RUNS : steps ? PATTERN_STEPS : 0;
    *(PatternFacts *)AT(op->result) = facts;
    return op + 1;
}
