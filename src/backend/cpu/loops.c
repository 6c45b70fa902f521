/* Unrolls short loops, and takes loads out of the loops that do not change them. GPU compilers do
 * both for themselves. Both start by copying a loop's first instructions to before it, which is
 * right whatever the loop does; ir_tidy then removes what that has made needless. */
#include "backend/cpu/specialize.h"
#include "ir/pass/bounds.h"
#include "ir/passes.h"

enum { MAX_TRIPS = 32, MAX_UNROLLED_SIZE = 400, MAX_SEARCH_DEPTH = 4 };

/* These keep compile time linear. */
enum { MAX_GROWTH = 1500, MAX_ROUNDS = 3, MAX_LOOPS = 64 };

typedef struct {
    IrKernel *kernel;
    Arena *scratch;
    uint32_t *growth; /* instructions added so far */
    bool changed;
} Reshaper;

/* The ways out of the loop then lead out of a block around it, which has room for the copies. */
static void enclose(Reshaper *reshaper, IrInstr *loop) {
    IrBuilder b = ir_builder_before(reshaper->kernel, loop);
    IrInstr *block = ir_begin_block(&b);
    ir_move(loop, loop->next, &block->body, NULL);
    IR_WALK (instr, &loop->body)
        if (instr->op == IR_BREAK && instr->target == loop)
            instr->target = block;
    reshaper->changed = true;
}

static void copy_start(Reshaper *reshaper, IrInstr *loop, const IrInstr *end, uint32_t times) {
    enclose(reshaper, loop);
    IrInstr **copies = ARENA_ARRAY(reshaper->scratch, IrInstr *, reshaper->kernel->instr_count);
    for (uint32_t i = 0; i < times; i++)
        ir_copy(reshaper->kernel, loop->body.first, end, loop, copies);
}

static bool is_exit(const IrInstr *instr) {
    return bounds_is_guard(instr) && !instr->otherwise.first;
}

static bool follows_load(const IrInstr *value, const IrInstr *loop, int depth) {
    bool follows = value->op == IR_LOAD && ir_is_inside(value, loop);
    for (uint32_t i = 0; i < value->arg_count && depth < MAX_SEARCH_DEPTH; i++)
        follows |= ir_op_has(value->op, IR_PURE) && follows_load(value->args[i], loop, depth + 1);
    return follows;
}

/* Such a loop waits on gathers, and short code leaves room to overlap more of them. */
static bool gathers(const IrInstr *access, const IrInstr *loop) {
    return access->access.object->space == IR_SPACE_GLOBAL &&
           follows_load(access->args[0], loop, 0);
}

/* The size of an innermost loop that touches memory; otherwise 0. Arithmetic alone gains nothing
 * from unrolling, since lanes already share the cost of the loop. */
static uint32_t size_if_worth_unrolling(const IrInstr *loop) {
    uint32_t size = 0;
    bool accesses = false;
    IR_WALK (instr, &loop->body) {
        if (instr->op == IR_LOOP || instr->op == IR_PRINT || ir_op_has(instr->op, IR_LIBRARY) ||
            (ir_op_has(instr->op, IR_ACCESS) && gathers(instr, loop)))
            return 0;
        accesses |= ir_op_has(instr->op, IR_ACCESS);
        size += instr->op != IR_GET && instr->op != IR_SET;
    }
    return accesses ? size : 0;
}

/* Runs the loop on ranges. Gives how often it starts before one exit is sure to be taken, or 0. An
 * exit that was in doubt more than once does not count: most of the copies would be idle. */
static uint32_t count_starts(Bounds *bounds, const IrInstr *loop, uint32_t most) {
    Table carried = TABLE_OF(Bound, bounds->scratch), doubts = TABLE_OF(int, bounds->scratch);
    for (const IrInstr *set = loop->previous; set && set->op == IR_SET; set = set->previous)
        *(Bound *)table_at(&carried, set->variable->id) =
            (Bound){bounds_of(bounds, set->args[0]), true};
    for (uint32_t starts = 1; starts <= most; starts++) {
        IR_EACH (instr, &loop->body) {
            if (instr->op == IR_GET) {
                *(Bound *)table_at(&bounds->of_value, instr->id) =
                    *(Bound *)table_at(&carried, instr->variable->id);
            } else if (instr->op == IR_SET) {
                *(Bound *)table_at(&carried, instr->variable->id) =
                    (Bound){bounds_of(bounds, instr->args[0]), true};
            } else if (is_exit(instr)) {
                Range taken = bounds_of(bounds, instr->args[0]);
                int *doubted = table_at(&doubts, instr->id);
                if (taken.low)
                    return *doubted <= 1 ? starts : 0;
                *doubted += taken.high != 0;
            } else if (ir_op_has(instr->op, IR_PURE)) {
                bounds_visit(bounds, instr);
            }
        }
    }
    return 0;
}

static void unroll_all(Reshaper *reshaper) {
    typedef struct {
        IrInstr *loop;
        uint32_t starts;
    } Choice;
    LIST(Choice) chosen = {0};
    Bounds bounds = bounds_start(reshaper->kernel, reshaper->scratch);
    IR_WALK (instr, &reshaper->kernel->body) {
        bounds_visit(&bounds, instr);
        uint32_t size = instr->op == IR_LOOP ? size_if_worth_unrolling(instr) : 0;
        uint32_t trips = size ? MAX_UNROLLED_SIZE / size : 0;
        uint32_t starts =
            trips ? count_starts(&bounds, instr, 1 + (trips < MAX_TRIPS ? trips : MAX_TRIPS)) : 0;
        if (starts && *reshaper->growth + starts * size <= MAX_GROWTH) {
            *reshaper->growth += starts * size;
            LIST_PUSH(reshaper->scratch, &chosen, (Choice){instr, starts});
        }
    }
    LIST_EACH (choice, &chosen)
        copy_start(reshaper, choice->loop, NULL, choice->starts);
}

/* The spaces whose contents may change while the loop runs, as bits. */
static unsigned spaces_changed_in(const IrInstr *loop) {
    unsigned spaces = 0;
    IR_WALK (instr, &loop->body) {
        if (instr->op == IR_STORE && !instr->access.is_volatile)
            spaces |= 1U << instr->access.object->space;
        else if (instr->op == IR_LOAD ? instr->access.is_volatile
                                      : ir_op_has(instr->op, IR_EFFECT) && instr->op != IR_CHECK)
            return ~0U;
    }
    return spaces;
}

static bool has_no_effect(const IrInstr *instr) {
    if (!ir_op_has(instr->op, IR_NESTS))
        return !ir_op_has(instr->op, IR_EFFECT | IR_ACCESS);
    IR_EACH (inner, &instr->body)
        if (ir_op_has(inner->op, IR_EFFECT | IR_ACCESS | IR_NESTS))
            return false;
    return is_exit(instr);
}

static bool is_invariant(const IrInstr *instr, const IrInstr *loop, unsigned changed_spaces) {
    for (uint32_t i = 0; i < instr->arg_count; i++)
        if (ir_is_inside(instr->args[i], loop))
            return false;
    if (instr->op == IR_LOAD)
        return !(changed_spaces >> instr->access.object->space & 1);
    return instr->op == IR_CHECK || ir_op_has(instr->op, IR_PURE);
}

/* A load may fault, so it moves only from where the first iteration is sure to get: past a copy of
 * the tests that open the loop, and before anything else that branches or writes. */
static void hoist_loads(Reshaper *reshaper, IrInstr *loop) {
    unsigned changed_spaces = spaces_changed_in(loop);
    IrInstr *first = loop->body.first;
    while (first && first->op != IR_SET && has_no_effect(first))
        first = first->next;
    bool has_copy = false;
    for (IrInstr *instr = first, *next; instr; instr = next) {
        next = instr->next;
        if (instr->op != IR_CHECK && ir_op_has(instr->op, IR_NESTS | IR_JUMPS | IR_EFFECT))
            return;
        if (!is_invariant(instr, loop, changed_spaces))
            continue;
        if (!has_copy)
            copy_start(reshaper, loop, first, 1);
        has_copy = true;
        ir_move(instr, next, loop->list, loop);
    }
}

static void hoist_all(Reshaper *reshaper) {
    LIST(IrInstr *) loops = {0};
    IR_WALK (instr, &reshaper->kernel->body)
        if (instr->op == IR_LOOP)
            LIST_PUSH(reshaper->scratch, &loops, instr);
    for (size_t i = 0; i < loops.count && i < MAX_LOOPS; i++)
        hoist_loads(reshaper, loops.items[i]);
}

static bool reshape(Reshaper reshaper, void (*change)(Reshaper *)) {
    change(&reshaper);
    if (reshaper.changed)
        ir_tidy(reshaper.kernel);
    return reshaper.changed;
}

bool reshape_loops(IrKernel *kernel, Arena *scratch) {
    Reshaper reshaper = {.kernel = kernel, .scratch = scratch, .growth = &(uint32_t){0}};
    for (int round = 0; round < MAX_ROUNDS && reshape(reshaper, unroll_all); round++)
        continue;
    return reshape(reshaper, hoist_all);
}
