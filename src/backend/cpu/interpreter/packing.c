/* When a loop's threads finish at different times, those that are left lie scattered, and most of
 * each group is idle. Packing swaps them to the front, in every register that the loop carries. */
#include "backend/cpu/interpreter/machine.h"

/* What a swap and its undoing cost in one register, against one operation on one group. */
enum { SWAP_COST = 2 };

static void swap_bits(Bits *bits, const Swap *swap) {
    unsigned differ = (bits->groups[swap->low / GROUP] >> swap->low % GROUP ^
                       bits->groups[swap->high / GROUP] >> swap->high % GROUP) &
                      1;
    bits->groups[swap->low / GROUP] ^= (uint16_t)(differ << swap->low % GROUP);
    bits->groups[swap->high / GROUP] ^= (uint16_t)(differ << swap->high % GROUP);
}

#define SWAP_ELEMENTS(Type)                                        \
    for (const Swap *swap = first; swap != end; swap += step) {    \
        Type *lanes = AT(operand->offset), low = lanes[swap->low]; \
        lanes[swap->low] = lanes[swap->high];                      \
        lanes[swap->high] = low;                                   \
    }

static void apply_swaps(const Op *repeat, Frame *frame, const Swap *first, const Swap *end) {
    int step = first < end ? 1 : -1;
    LIST_EACH (operand, &repeat->details->operands) {
        if (operand->type == IR_BOOL) {
            for (const Swap *swap = first; swap != end; swap += step)
                swap_bits(AT(operand->offset), swap);
        } else if (ir_type_is_wide(operand->type)) {
            SWAP_ELEMENTS(uint64_t)
        } else {
            SWAP_ELEMENTS(uint32_t)
        }
    }
    for (Mask *outer = frame->mask - repeat->levels; outer < frame->mask; outer++)
        for (const Swap *swap = first; swap != end; swap += step)
            swap_bits(&outer->on, swap);
}

/* Pairs each hole among the first `count` lanes with a lane beyond them that is on. */
static void pack(const Op *repeat, Frame *frame) {
    Mask *mask = frame->mask;
    Swap *first = frame->swaps + frame->swap_count, *holes = first, *movers = first;
    EACH_WORD (word, mask) {
        uint64_t front = lanes_between(word, mask->first, mask->first + mask->count);
        EACH_LANE_OF (lane, word * WORD_LANES, front & ~mask->on.words[word])
            (holes++)->low = (uint16_t)lane;
        EACH_LANE_OF (lane, word * WORD_LANES, ~front & mask->on.words[word])
            (movers++)->high = (uint16_t)lane;
        mask->on.words[word] = front;
    }
    frame->swap_count += (uint32_t)(movers - first);
    apply_swaps(repeat, frame, first, movers);
    mask->end = mask->first + (uint32_t)round_up(mask->count, GROUP);
    mask->waste = 0;
    use_mask(frame, mask);
}

/* Packs once the work wasted since the last time would have paid for it. */
void consider_packing(const Op *repeat, Frame *frame) {
    Mask *mask = frame->mask;
    const OpDetails *details = repeat->details;
    uint32_t span = mask->end - mask->first, needed = (uint32_t)round_up(mask->count, GROUP);
    if (needed * details->packing_ratio > span)
        return;
    mask->waste += (span - needed) / GROUP * details->step_count;
    if (mask->waste >= SWAP_COST * mask->count * (details->operands.count + repeat->levels) &&
        frame->swap_count + mask->count <= MAX_SWAPS_PER_LANE * frame->lanes)
        pack(repeat, frame);
}

void unpack(const Op *leave, Frame *frame) {
    uint32_t kept = frame->mask->swaps_before;
    apply_swaps(leave, frame, frame->swaps + frame->swap_count - 1, frame->swaps + kept - 1);
    frame->swap_count = kept;
}
