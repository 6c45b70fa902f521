#include "backend/offload/proof.h"

#include "emit/emit.h"
#include "ir/pass/bounds.h"

#include <string.h>

enum {
    REMEMBERED_LAUNCHES = 8,
    MOST_SCALARS_TRIED = 16,
    /* Launches that never repeat soon stop paying for an analysis each, unless they are large. */
    FREE_ANALYSES = 4096,
    LAUNCHES_PER_ANALYSIS = 16,
    LARGE_LAUNCH = 1 << 20,
    GEOMETRY_WORDS = 6,
    MOST_DEPTH = 5, /* to which an index is worked out again where it is used */
};

/* (a + b) + c as a + (b + c), when the kernel has b + c too, and so may have tested it. */
typedef struct {
    const IrInstr *rest, *sum;
} Regrouping;

/* An instruction's place is its position in a walk of the kernel. */
struct Proof {
    const IrKernel *kernel;
    LIST(const IrInstr *) instrs;             /* by place */
    bool *facts;                              /* by place */
    LIST(const IrInstr *) positions, scalars; /* the leaves whose values it rests on */
    LIST(int) bindings;                       /* and the objects whose sizes it does */

    Regrouping *regroupings; /* by id */

    size_t key_words;
    uint64_t *keys; /* of the remembered launches, and then room for one more */
    bool covers[REMEMBERED_LAUNCHES];
    uint64_t launches, analyses;
};

typedef struct {
    const Proof *proof;
    const Launch *launch;
    const bool *wanted; /* by place */
    bool *found;        /* by place, or NULL */
    bool misses_any;
    Bounds bounds;
    size_t place;
} Analysis;

static int64_t scalar_value(const Launch *launch, const IrInstr *leaf) {
    IrScalar scalar = launch->scalars[leaf->slot];
    return leaf->type == IR_I64 ? scalar.i64 : scalar.i32;
}

static Range position_range(const Launch *launch, const IrInstr *leaf) {
    bool is_in_block = leaf->op == IR_THREAD_ID || leaf->op == IR_BLOCK_DIM;
    int64_t count = (is_in_block ? launch->block : launch->grid)[leaf->axis];
    bool is_id = leaf->op == IR_THREAD_ID || leaf->op == IR_BLOCK_ID;
    return is_id ? (Range){0, count - 1} : (Range){count, count};
}

static const IrInstr *unextended(const IrInstr *value) {
    return value->op == IR_SEXT || value->op == IR_ZEXT ? value->args[0] : value;
}

static bool is_position(const IrInstr *value, IrOp op, uint32_t axis) {
    return unextended(value)->op == op && unextended(value)->axis == axis;
}

static bool is_block_start(const IrInstr *value, uint32_t axis) {
    value = unextended(value);
    for (int side = 0; value->op == IR_MUL && side < 2; side++)
        if (is_position(value->args[side], IR_BLOCK_ID, axis) &&
            is_position(value->args[!side], IR_BLOCK_DIM, axis))
            return true;
    return false;
}

/* The threads past a launch's extent have returned before they compute their place in the grid. */
static void clip(Analysis *analysis, const IrInstr *sum) {
    for (int side = 0; side < 2; side++) {
        const IrInstr *thread = unextended(sum->args[side]);
        if (thread->op != IR_THREAD_ID || !is_block_start(sum->args[!side], thread->axis))
            continue;
        uint64_t count = launch_extent(analysis->launch, (int)thread->axis);
        if (count <= INT32_MAX)
            bounds_set(&analysis->bounds, sum, (Range){0, (int64_t)count - 1});
    }
}

static Range range_here(Analysis *analysis, const IrInstr *value, int depth);

static Range from_operands(Analysis *analysis, const IrInstr *value, int depth) {
    Range args[3] = {{0}};
    for (uint32_t i = 0; i < value->arg_count; i++)
        args[i] = range_here(analysis, value->args[i], depth + 1);
    return range_of_result(analysis->proof->kernel, value, args);
}

/* What may wrap has the whole range of its type. */
static bool is_exact(IrType type, Range result) {
    return !range_within(range_of_type(type), result);
}

/* Branches may have said more of a value's operands since it was computed. */
static Range range_here(Analysis *analysis, const IrInstr *value, int depth) {
    Bounds *bounds = &analysis->bounds;
    Range known = bounds_of(bounds, value);
    if (depth == MOST_DEPTH || !ir_op_has(value->op, IR_PURE) || known.low == known.high)
        return known;
    Range range = from_operands(analysis, value, depth);
    if (value->op == IR_SUB && is_exact(value->type, range) &&
        bounds_are_ordered(bounds, value->args[1], value->args[0], 0))
        range = range_in_both(range, (Range){0, INT64_MAX});
    const Regrouping *other = &analysis->proof->regroupings[value->id];
    if (other->sum) {
        Range args[3] = {range_here(analysis, other->rest, depth + 1),
                         bounds_of(bounds, other->sum)};
        range = range_in_both(range, range_of_result(analysis->proof->kernel, value, args));
    }
    range = range_in_both(range, known);
    return range.low <= range.high ? range : known;
}

static bool stays_inside(Analysis *analysis, const IrInstr *instr) {
    const IrObject *object = instr->access.object;
    uint64_t size =
        object->binding < 0 ? object->size : analysis->launch->bindings[object->binding].size;
    Range index = range_here(analysis, instr->args[0], 0);
    return index.low >= 0 && (uint64_t)index.high < ir_index_limit(&instr->access, size);
}

static bool holds(Analysis *analysis, const IrInstr *instr) {
    if (ir_op_has(instr->op, IR_ACCESS))
        return stays_inside(analysis, instr);
    if (instr->op == IR_CHECK)
        return range_here(analysis, instr->args[0], 0).low;
    return is_exact(instr->type, from_operands(analysis, instr, MOST_DEPTH - 1));
}

static void examine(void *context, IrInstr *instr) {
    Analysis *analysis = context;
    size_t place = analysis->place++;
    if (instr->op == IR_ADD)
        clip(analysis, instr);
    if (!analysis->wanted[place])
        return;
    bool is_proved = holds(analysis, instr);
    analysis->misses_any |= !is_proved;
    if (analysis->found)
        analysis->found[place] = is_proved;
}

static void analyse(Arena *scratch, void *context) {
    Analysis *analysis = context;
    const Proof *proof = analysis->proof;
    analysis->bounds = bounds_start(proof->kernel, scratch);
    LIST_EACH (leaf, &proof->positions)
        bounds_set(&analysis->bounds, *leaf, position_range(analysis->launch, *leaf));
    LIST_EACH (leaf, &proof->scalars) {
        int64_t value = scalar_value(analysis->launch, *leaf);
        bounds_set(&analysis->bounds, *leaf, (Range){value, value});
    }
    bounds_walk(&analysis->bounds, examine, analysis);
}

typedef struct {
    Arena scratch;
    Analysis analysis;
} Attempt;

static void attempt(void *context) {
    Attempt *job = context;
    analyse(&job->scratch, &job->analysis);
}

static bool proves_facts(const Proof *proof, const Launch *launch) {
    Attempt job = {.analysis = {proof, launch, .wanted = proof->facts}};
    Error ignored; /* with no memory, the checks stay */
    bool is_done = arena_try(&job.scratch, attempt, &job, &ignored);
    arena_free(&job.scratch);
    return is_done && !job.analysis.misses_any;
}

static void **sum_place(Arena *arena, Map *sums, const IrInstr *x, const IrInstr *y) {
    uint32_t ids[] = {x->id < y->id ? x->id : y->id, x->id < y->id ? y->id : x->id};
    return map_place(arena, sums, ids, sizeof ids);
}

/* `sums` holds the earlier ones, of which only those in scope have a range here. */
static Regrouping regroup(Arena *arena, Map *sums, const IrInstr *outer) {
    for (int choice = 0; choice < 4; choice++) {
        const IrInstr *inner = outer->args[choice / 2];
        if (inner->op != IR_ADD)
            continue;
        const IrInstr *sum =
            *sum_place(arena, sums, inner->args[choice % 2], outer->args[!(choice / 2)]);
        for (const IrInstr *at = outer; sum && at; at = at->list->owner)
            if (at->list == sum->list)
                return (Regrouping){inner->args[!(choice % 2)], sum};
    }
    return (Regrouping){0};
}

static void survey(Arena *arena, Proof *proof) {
    bool *is_listed = ARENA_ARRAY(arena, bool, proof->kernel->instr_count);
    proof->regroupings = ARENA_ARRAY(arena, Regrouping, proof->kernel->instr_count);
    Map sums = {0};
    IR_WALK (instr, &proof->kernel->body) {
        LIST_PUSH(arena, &proof->instrs, instr);
        if (instr->op == IR_ADD) {
            proof->regroupings[instr->id] = regroup(arena, &sums, instr);
            *sum_place(arena, &sums, instr->args[0], instr->args[1]) = instr;
        }
        for (uint32_t i = 0; i < instr->arg_count; i++) {
            const IrInstr *arg = instr->args[i];
            if (is_listed[arg->id])
                continue;
            is_listed[arg->id] = true;
            if (arg->op == IR_PARAMETER && ir_type_is_integer(arg->type))
                LIST_PUSH(arena, &proof->scalars, arg);
            else if (arg->op == IR_THREAD_ID || arg->op == IR_BLOCK_ID || arg->op == IR_BLOCK_DIM ||
                     arg->op == IR_GRID_DIM)
                LIST_PUSH(arena, &proof->positions, arg);
        }
    }
}

/* What may fault, and the arithmetic that leads to an index. By place. */
static bool *find_questions(Arena *arena, const Proof *proof) {
    const IrKernel *kernel = proof->kernel;
    bool *wanted = ARENA_ARRAY(arena, bool, proof->instrs.count);
    bool *indexes = ARENA_ARRAY(arena, bool, kernel->instr_count);
    bool *variable_indexes = ARENA_ARRAY(arena, bool, kernel->variable_count);
    /* The second walk knows what goes round each loop. */
    for (int walk = 0; walk < 2; walk++) {
        for (size_t place = proof->instrs.count; place-- > 0;) {
            const IrInstr *instr = proof->instrs.items[place];
            IrOp op = instr->op;
            bool leads = op == IR_SET ? variable_indexes[instr->variable->id] : indexes[instr->id];
            if (ir_op_has(op, IR_ACCESS))
                indexes[instr->args[0]->id] = true;
            else if (op == IR_GET)
                variable_indexes[instr->variable->id] |= leads;
            else
                for (uint32_t i = 0; i < instr->arg_count; i++)
                    indexes[instr->args[i]->id] |= leads;
            wanted[place] = (kernel->checked && emit_may_fault(instr)) ||
                            (leads && (op == IR_ADD || op == IR_SUB || op == IR_MUL));
        }
    }
    return wanted;
}

/* So that a seed or a count of steps may change at each launch for free. */
static void drop_idle_scalars(Proof *proof, const Launch *launch) {
    if (proof->scalars.count > MOST_SCALARS_TRIED)
        return;
    const IrInstr **scalars = proof->scalars.items;
    for (size_t i = proof->scalars.count; i-- > 0;) {
        const IrInstr *tried = scalars[i];
        scalars[i] = scalars[--proof->scalars.count];
        if (!proves_facts(proof, launch))
            scalars[proof->scalars.count++] = tried;
    }
}

Proof *proof_make(Arena *arena, const IrKernel *kernel, const Launch *launch) {
    Proof *proof = ARENA_NEW(arena, Proof);
    proof->kernel = kernel;
    survey(arena, proof);
    proof->facts = ARENA_ARRAY(arena, bool, proof->instrs.count);
    Analysis first = {proof, launch, .wanted = find_questions(arena, proof), .found = proof->facts};
    arena_with_scratch(arena, analyse, &first);
    if (!proof->instrs.count || !memchr(proof->facts, true, proof->instrs.count))
        return NULL;
    drop_idle_scalars(proof, launch);
    LIST_EACH (object, &kernel->objects)
        if (kernel->checked && (*object)->binding >= 0 && (*object)->alignment)
            LIST_PUSH(arena, &proof->bindings, (*object)->binding);
    proof->key_words = GEOMETRY_WORDS + proof->scalars.count + proof->bindings.count;
    proof->keys = ARENA_ARRAY(arena, uint64_t, (REMEMBERED_LAUNCHES + 1) * proof->key_words);
    return proof;
}

const bool *proof_facts(const Proof *proof) {
    return proof->facts;
}

/* No launch's key is all zeros, as the places that are still free are. */
static void write_key(const Proof *proof, const Launch *launch, uint64_t *key) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        *key++ = (uint64_t)launch->grid[axis] << 32 | launch->block[axis];
        *key++ = launch_extent(launch, (int)axis);
    }
    LIST_EACH (leaf, &proof->scalars)
        *key++ = (uint64_t)scalar_value(launch, *leaf);
    LIST_EACH (binding, &proof->bindings)
        *key++ = launch->bindings[*binding].size;
}

bool proof_covers(Proof *proof, const Launch *launch) {
    size_t words = proof->key_words, bytes = words * sizeof *proof->keys;
    uint64_t *key = proof->keys + REMEMBERED_LAUNCHES * words;
    write_key(proof, launch, key);
    proof->launches++;
    for (size_t i = 0; i < REMEMBERED_LAUNCHES; i++)
        if (memcmp(key, proof->keys + i * words, bytes) == 0)
            return proof->covers[i];
    if (proof->analyses >= FREE_ANALYSES + proof->launches / LAUNCHES_PER_ANALYSIS &&
        launch_threads(launch) < LARGE_LAUNCH)
        return false;
    size_t slot = proof->analyses++ % REMEMBERED_LAUNCHES;
    memcpy(proof->keys + slot * words, key, bytes);
    return proof->covers[slot] = proves_facts(proof, launch);
}
