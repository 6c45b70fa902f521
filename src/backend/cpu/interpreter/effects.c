/* The operations that are too rare, or too serial, to gain from an instruction set. */
#include "backend/cpu/interpreter/machine.h"
#include "backend/report.h"
#include "base/clock.h"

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

/* What is wrong in one lane of a CHECK or an access, if anything: its index, or 0. */
static bool faults_in(const Op *op, Frame *frame, size_t lane, uint64_t *index) {
    const OpDetails *details = op->details;
    const Operand *operands = details->operands.items;
    if (details->instr->op != IR_CHECK) {
        *index = access_index(op, frame, lane);
        return *index >= ((const Window *)AT(op->window))->limit;
    }
    *index = details->operands.count > 1 ? operand_in_lane(frame, operands[1], lane).bits : 0;
    return !operand_in_lane(frame, operands[0], lane).bits;
}

static uint64_t length_in(const Op *op, const Frame *frame, size_t lane) {
    const OpDetails *details = op->details;
    bool has_length = details->instr->op == IR_CHECK && details->operands.count > 2;
    return has_length ? operand_in_lane(frame, details->operands.items[2], lane).bits : 0;
}

const Op *machine_fault(const Op *op, Frame *frame, size_t first_lane) {
    frame->fault = (FrameFault){op, UINT32_MAX, 0, 0};
    EACH_LANE (lane) {
        uint64_t index;
        if (lane >= first_lane && faults_in(op, frame, lane, &index) &&
            original_lane(frame, lane) < frame->fault.lane)
            frame->fault = (FrameFault){op, (uint32_t)original_lane(frame, lane), index,
                                        length_in(op, frame, lane)};
    }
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
    *(uint32_t *)AT(op->result) = votes;
    return op + 1;
}

const Op *run_meeting(const Op *op, Frame *frame) {
    return stop(op, frame, FRAME_AT_MEETING);
}

const Op *run_clock(const Op *op, Frame *frame) {
    *(uint64_t *)AT(op->result) = (uint64_t)(clock_seconds() * 1e9);
    return op + 1;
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
    EACH_WORD (word, frame->mask)
        if (frame->mask->on.words[word] & ~truths(frame, operands[0], word))
            return machine_fault(op, frame, 0);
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
    int64_t previous = signed_in_lane(frame, pattern, 0);
    uint64_t stride = (uint64_t)signed_in_lane(frame, pattern, 1) - (uint64_t)previous;
    PatternFacts facts = {previous, previous, previous, (int64_t)stride, true, 0, (int64_t)stride};
    size_t breaks = GROUP; /* the numbers of the lanes that step otherwise, ORed together */
    for (size_t lane = 1; lane < frame->lanes; lane++) {
        int64_t value = signed_in_lane(frame, pattern, lane);
        uint64_t step = (uint64_t)value - (uint64_t)previous;
        facts.is_even &= step == stride;
        breaks |= step == stride ? 0 : lane;
        facts.low = value < facts.low ? value : facts.low;
        facts.high = value > facts.high ? value : facts.high;
        previous = value;
    }
    if (breaks % GROUP) {
        facts.stride = IRREGULAR;
        facts.piece = (uint32_t)(breaks & -breaks);
    }
    *(PatternFacts *)AT(op->result) = facts;
    return op + 1;
}
