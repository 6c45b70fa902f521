/* Jumps and masks, as plan.h describes them. See group.h. */

HANDLER(run_jump) {
    return atomic_load_explicit(frame->halt, memory_order_relaxed) ? NULL : op->target;
}

HANDLER(run_branch) {
    return *(const uint32_t *)AT(op->args[0]) != op->inverted ? op + 1 : op->target;
}

/* Makes the mask above `outer` from its lanes whose condition differs from `inverted`. */
INLINE bool narrow_mask(Frame *frame, Mask *outer, const Op *op, bool inverted) {
    const Bits *condition = AT(op->args[0]);
    Mask *inner = outer + 1;
    EACH_WORD (word, outer)
        inner->on.words[word] =
            outer->on.words[word] & (condition->words[word] ^ -(uint64_t)inverted);
    measure(inner, outer);
    return inner->count != 0;
}

HANDLER(run_split) {
    if (!narrow_mask(frame, frame->mask, op, op->inverted))
        return op->target;
    use_mask(frame, frame->mask + 1);
    return op + 1;
}

HANDLER(run_split_with_otherwise) {
    bool any = narrow_mask(frame, frame->mask, op, op->inverted);
    use_mask(frame, frame->mask + 1);
    return any ? op + 1 : op->target;
}

HANDLER(run_otherwise) {
    bool any = narrow_mask(frame, frame->mask - 1, op, !op->inverted);
    use_mask(frame, frame->mask);
    return any ? op + 1 : op->target;
}

HANDLER(run_enter) {
    Mask *inner = frame->mask + 1;
    *inner = *frame->mask;
    inner->swaps_before = frame->swap_count;
    inner->waste = 0;
    frame->mask = inner;
    return op + 1;
}

HANDLER(run_exit) {
    const Mask *leaving = frame->mask;
    for (Mask *outer = frame->mask - op->levels; outer != leaving; outer++)
        EACH_WORD (word, leaving)
            outer->on.words[word] &= ~leaving->on.words[word];
    return op->target;
}

HANDLER(run_repeat) {
    if (frame->end - frame->first > GROUP && 2 * frame->mask->count <= frame->end - frame->first)
        consider_packing(op, frame);
    return run_jump(op, frame);
}

HANDLER(run_leave) {
    if (op->details && frame->swap_count != frame->mask->swaps_before)
        unpack(op, frame);
    Mask *outer = frame->mask - 1;
    if (op->target)
        measure(outer, outer);
    use_mask(frame, outer);
    return outer->count ? op + 1 : op->target;
}

#define CONTROL_HANDLERS                                                          \
    .jump = run_jump, .branch = run_branch, .split = run_split,                   \
    .split_with_otherwise = run_split_with_otherwise, .otherwise = run_otherwise, \
    .enter = run_enter, .exit = run_exit, .repeat = run_repeat, .leave = run_leave
