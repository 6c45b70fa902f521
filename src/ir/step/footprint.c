/* Two accesses meet if moving to another lane can make up the gap between their addresses. */
#include "ir/step/footprint.h"

#include <stdlib.h>

enum {
    MAX_BOUNDS = 8,      /* that are looked at */
    MAX_SCALE = 1 << 16, /* so that sums stay far from overflowing */
    MAX_PARTS = 4,       /* as in x[i], x[i + n], x[i + 2 * n] and so on, for i < n */
    LINES_IN_WARP = 4,   /* of a block that is eight threads wide */
    SHORTEST_ROW = 4,    /* in elements */
};

/* All in bytes. */
typedef struct {
    const Footprint *earlier, *later;
    Sum gap;    /* the later address less the earlier, in one thread */
    Sum common; /* the terms that differ between threads and that both addresses have */
    int64_t earlier_size, later_size;
    int64_t period; /* divides all that is unknown of the gap; 0 when nothing is */
    bool gap_spreads;
} Pair;

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : llabs(a);
}

static int64_t size_of(const Footprint *footprint) {
    return (int64_t)dtype_info[footprint->access->access.dtype].size;
}

static void add_address(Sum *sum, const Footprint *footprint, int64_t sign, const IrInstr *turned) {
    const IrAccess *access = &footprint->access->access;
    sum_add(sum, &footprint->index, sign * size_of(footprint) * access->scale, turned);
    sum->constant += sign * size_of(footprint) * access->displacement;
}

static bool has_value(const Sum *sum, const IrInstr *value) {
    EACH_TERM (term, sum)
        if (term->value == value)
            return true;
    return false;
}

static const Term *term_of_kind(const Sum *sum, TermKind kind) {
    EACH_TERM (term, sum)
        if (term->kind == kind)
            return term;
    return NULL;
}

static bool is_plain_global(const IrInstr *access) {
    return access->access.object->space == IR_SPACE_GLOBAL && !access->access.is_volatile;
}

/* Rows in shared memory may be shorter than a warp, unless they are as long as the block. Code that
 * passes values between them reads what it has stored. */
static bool is_out_of_reach(const Pair *pair, const Term *rows) {
    const IrInstr *later = pair->later->access;
    if ((is_plain_global(later) && !rows->block_axes) || later->op != IR_LOAD)
        return true;
    unsigned axis = 0;
    EACH_TERM (term, &pair->common)
        axis |=
            term->origin.spread == SPREAD_WARPS && (term->block_axes || term->kind == TERM_LINE);
    return rows->block_axes >> axis;
}

static void measure_gap(Pair *pair, const IrInstr *turned) {
    add_address(&pair->common, pair->later, 1, NULL);
    sum_add(&pair->gap, &pair->common, 1, NULL);
    add_address(&pair->gap, pair->earlier, -1, turned);
    unsigned kept = 0;
    EACH_TERM (term, &pair->common) {
        if (term->origin.spread && has_value(&pair->gap, term->value))
            pair->period = common_divisor(pair->period, term->factor);
        else if (term->origin.spread)
            pair->common.terms[kept++] = *term;
    }
    pair->common.count = kept;
    EACH_TERM (term, &pair->gap) {
        pair->gap_spreads |= term->origin.spread != SPREAD_NONE;
        if (term->kind != TERM_FAR || !is_out_of_reach(pair, term))
            pair->period = common_divisor(pair->period, term->factor);
    }
}

static bool overlaps(const Pair *pair, int64_t gap, int64_t period) {
    if (!period)
        return gap < pair->earlier_size && -gap < pair->later_size;
    int64_t rest = (gap % period + period) % period;
    return rest < pair->earlier_size || period - rest < pair->later_size;
}

/* As `t * n + n` does, while a loop down from `t * n + n - 1` does not. */
static bool names_next_row(const Sum *index, const IrInstr *row) {
    return row->op == IR_MUL && index->constant >= 0 &&
           (has_value(index, row->args[0]) || has_value(index, row->args[1]));
}

static bool stays_in_row(const Pair *pair, const Term *lane) {
    if (term_of_kind(&pair->common, TERM_LINE))
        return false;
    const Term *row = term_of_kind(&pair->common, TERM_ROW);
    if (row)
        return !names_next_row(&pair->earlier->index, row->value) &&
               !names_next_row(&pair->later->index, row->value);
    int64_t length = lane ? llabs(lane->factor) : 0;
    bool stays = length >= SHORTEST_ROW * pair->later_size && llabs(pair->gap.constant) < length;
    EACH_TERM (term, &pair->gap)
        stays &= llabs(term->factor) < length;
    return stays;
}

/* As in `if (t < half) s[t] += s[t + half]`. `sign` times the gap leads up from `lower`. */
static bool passes_bound(const Pair *pair, const Term *lane, const Footprint *lower, int64_t sign) {
    const LaneBound *bound =
        lane->factor > 0 && lane->factor < MAX_SCALE ? lower->guards.bounds : NULL;
    for (int count = 0; bound && count < MAX_BOUNDS; bound = bound->outer, count++) {
        Term terms[3 * MAX_TERMS];
        Sum rest = {.terms = terms};
        sum_add(&rest, &pair->gap, sign, NULL);
        for (int part = 0; part < MAX_PARTS && bound->lane == lane->value; part++) {
            sum_add(&rest, &bound->limit, -lane->factor, NULL);
            if (!rest.count && rest.constant >= 0)
                return true;
        }
    }
    return false;
}

static bool reaches_other_lane(const Pair *pair, const Term *lane) {
    const Term *line = term_of_kind(&pair->common, TERM_LINE);
    int64_t gap = pair->gap.constant, line_length = line ? llabs(line->factor) : 0;
    if (!pair->period && llabs(gap) > IR_WARP_SIZE * (llabs(lane->factor) + line_length))
        return false;
    int lines = !line ? 1 : line_length < llabs(lane->factor) ? IR_WARP_SIZE : LINES_IN_WARP;
    for (int y = 1 - lines; y < lines; y++)
        for (int x = 1 - IR_WARP_SIZE; x < IR_WARP_SIZE; x++)
            if ((y ? llabs(x * lane->factor) < line_length : x != 0) &&
                overlaps(pair, gap + x * lane->factor + y * line_length, pair->period))
                return true;
    return false;
}

static bool has_same_index(const IrInstr *one, const IrInstr *other) {
    return one->args[0] == other->args[0] && one->access.scale == other->access.scale &&
           one->access.dtype == other->access.dtype;
}

static bool tells_lanes_apart(const Sum *sum, bool by_data) {
    EACH_TERM (term, sum)
        if (term->origin.spread == SPREAD_LANES && (!by_data || term->origin.is_data))
            return true;
    return false;
}

/* A block's rows may be so short that a warp has several threads with the same x. */
static bool is_one_thread(const Footprint *earlier, const Footprint *later, const IrInstr *turned) {
    bool has_rows = earlier->guards.is_sole_in_block && term_of_kind(&earlier->index, TERM_LINE) &&
                    !term_of_kind(&later->index, TERM_LINE);
    return guards_choose_one(&earlier->guards, &later->guards) && !has_rows &&
           !(turned && ir_is_inside(earlier->guards.sole, turned));
}

/* A loop that works through an array gives each element to one thread, unless it goes in a ring. */
static bool moves_on(const Footprint *earlier, const Footprint *later, const IrInstr *loop) {
    const IrInstr *access = later->access;
    const Term *lane = sum_lane(&later->index);
    bool is_plain = is_plain_global(access) && !(lane && ir_is_inside(lane->value, loop));
    return (is_plain || earlier->access == access) && has_same_index(earlier->access, access) &&
           tells_lanes_apart(&later->index, false);
}

/* Threads may write where data tells them, and then read back to learn which of them won. Or all
 * may read there, and then one of them write. */
static bool may_share_place(const IrInstr *earlier, const IrInstr *later) {
    return later->op == IR_LOAD || (earlier->op == IR_LOAD && earlier->list != later->list);
}

bool footprints_may_meet(const Footprint *earlier, const Footprint *later, const IrInstr *turned) {
    if (is_one_thread(earlier, later, turned) || (turned && moves_on(earlier, later, turned)))
        return false;
    /* As when each thread follows the edges of its own node in a graph. */
    if ((earlier->guards.is_uneven || later->guards.is_uneven) && is_plain_global(later->access))
        return false;
    if (earlier->access->access.scale > MAX_SCALE || later->access->access.scale > MAX_SCALE)
        return true;
    Term gap_terms[2 * MAX_TERMS], common_terms[MAX_TERMS];
    Pair pair = {.earlier = earlier,
                 .later = later,
                 .gap.terms = gap_terms,
                 .common.terms = common_terms,
                 .earlier_size = size_of(earlier),
                 .later_size = size_of(later)};
    measure_gap(&pair, turned);
    const Term *lane = sum_lane(&pair.common);
    if (!pair.period && !pair.gap.constant && tells_lanes_apart(&pair.common, false))
        return !lane && may_share_place(earlier->access, later->access) && !pair.gap.count &&
               (tells_lanes_apart(&pair.common, true) || !term_of_kind(&pair.common, TERM_ROW));
    if (stays_in_row(&pair, lane))
        return false;
    if (lane && !pair.gap_spreads)
        return reaches_other_lane(&pair, lane) &&
               (turned ||
                !(passes_bound(&pair, lane, earlier, 1) || passes_bound(&pair, lane, later, -1)));
    int64_t period = pair.period;
    EACH_TERM (term, &pair.common)
        period = common_divisor(period, term->factor);
    return overlaps(&pair, pair.gap.constant, period);
}
