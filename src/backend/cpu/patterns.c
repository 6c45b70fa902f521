/* Most indices are a uniform value plus a pattern: blockIdx.x * 256 + threadIdx.x, or row * n + k.
 * Arithmetic that wraps lets the two parts be computed apart. The uniform part then costs a scalar
 * operation, and the pattern is computed, and examined for contiguity, once for each launch. */
#include "backend/cpu/specialize.h"
#include "backend/cpu/stages.h"
#include "ir/pass/bounds.h"

/* The value is uniform + pattern. Either part may be the constant 0; both are NULL when the value
 * has no such form. */
typedef struct {
    IrInstr *uniform, *pattern;
} Parts;

typedef struct {
    IrKernel *kernel;
    Stages stages;
    Bounds bounds;
    Parts *parts;       /* by id */
    uint32_t made_from; /* instructions with this id or a later one are the pass's own */
} Separator;

static Parts parts_of(Separator *separator, IrBuilder *b, IrInstr *value) {
    if (!separator->stages.varies[value->id])
        return (Parts){value, ir_int(b, value->type, 0)};
    if (stages_is_pattern(&separator->stages, value))
        return (Parts){ir_int(b, value->type, 0), value};
    return separator->parts[value->id];
}

static IrInstr *make(Separator *separator, IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y) {
    if (ir_is_const(x) && !x->constant.bits && op == IR_SHL)
        return x;
    IrInstr *value = y ? ir_op2(b, op, x, y) : ir_op1(b, op, x);
    if (value->id >= separator->made_from && value->list)
        bounds_visit(&separator->bounds, value);
    return value;
}

/* Whether the sum is exact and not negative, so that extending it is extending each part. */
static bool extends_by_parts(Separator *separator, IrOp extension, Parts parts) {
    Range uniform = bounds_of(&separator->bounds, parts.uniform);
    Range pattern = bounds_of(&separator->bounds, parts.pattern);
    Range sum = {uniform.low + pattern.low, uniform.high + pattern.high};
    return range_within(sum, (Range){extension == IR_SEXT ? INT32_MIN : 0, INT32_MAX});
}

static Parts scale(Separator *separator, IrBuilder *b, IrOp op, IrInstr *value, IrInstr *factor) {
    Parts parts = parts_of(separator, b, value);
    const Stages *stages = &separator->stages;
    if (!parts.uniform || stages->varies[factor->id] || stages->of[factor->id] == STAGE_BATCH)
        return (Parts){0};
    parts.uniform = make(separator, b, op, parts.uniform, factor);
    parts.pattern = make(separator, b, op, parts.pattern, factor);
    return parts;
}

static Parts separate_operation(Separator *separator, IrBuilder *b, const IrInstr *instr) {
    IrOp op = instr->op;
    if (op == IR_MUL || op == IR_SHL) {
        bool swapped = op == IR_MUL && separator->stages.varies[instr->args[1]->id];
        return scale(separator, b, op, instr->args[swapped], instr->args[!swapped]);
    }
    bool extends = op == IR_SEXT || op == IR_ZEXT, adds = op == IR_ADD || op == IR_SUB;
    if (!extends && !adds && op != IR_WRAP)
        return (Parts){0};
    Parts x = parts_of(separator, b, instr->args[0]);
    Parts y = adds ? parts_of(separator, b, instr->args[1]) : (Parts){0};
    if (!x.uniform || (adds && !y.uniform) || (extends && !extends_by_parts(separator, op, x)))
        return (Parts){0};
    x.uniform = make(separator, b, extends ? IR_SEXT : op, x.uniform, y.uniform);
    x.pattern = make(separator, b, extends ? IR_SEXT : op, x.pattern, y.pattern);
    return x;
}

/* What a loop adds to its variable each time round, if that is uniform. */
static IrInstr *uniform_step(const Separator *separator, const IrInstr *get) {
    const IrInstr *set = ir_find_set(get->list->last, get->variable);
    const IrInstr *next = set ? set->args[0] : NULL;
    if (!next || next->op != IR_ADD || (next->args[0] != get && next->args[1] != get))
        return NULL;
    IrInstr *step = next->args[next->args[0] == get];
    return separator->stages.varies[step->id] ? NULL : step;
}

/* A variable that moves by uniform steps keeps the pattern that it started with. */
static Parts separate_loop_variable(Separator *separator, IrBuilder *b, IrInstr *get) {
    IrInstr *loop = get->list->owner;
    IrInstr *step = loop && loop->op == IR_LOOP ? uniform_step(separator, get) : NULL;
    IrInstr *start = step ? ir_find_set(loop->previous, get->variable) : NULL;
    Parts parts = start ? parts_of(separator, b, start->args[0]) : (Parts){0};
    if (!parts.uniform)
        return parts;
    IrVariable *variable = ir_variable_create(b->kernel, get->type, get->variable->name);
    IrBuilder before = ir_builder_before(b->kernel, loop);
    ir_set(&before, variable, parts.uniform);
    parts.uniform = ir_get(b, variable);
    IrBuilder at_end = ir_builder_at_end(b->kernel, get->list);
    ir_set(&at_end, variable, ir_op2(&at_end, IR_ADD, parts.uniform, step));
    return parts;
}

bool separate_patterns(IrKernel *kernel, Arena *scratch) {
    Separator separator = {kernel, stages_find(scratch, kernel), bounds_start(kernel, scratch),
                           ARENA_ARRAY(scratch, Parts, kernel->instr_count), kernel->instr_count};
    IR_WALK (instr, &kernel->body) {
        if (instr->id >= separator.made_from)
            continue;
        if (instr->op != IR_GET && instr->op != IR_SET)
            bounds_visit(&separator.bounds, instr);
        if (!ir_type_is_integer(instr->type) || !separator.stages.varies[instr->id] ||
            stages_is_pattern(&separator.stages, instr))
            continue;
        IrBuilder b = ir_builder_before(kernel, instr);
        Parts parts = instr->op == IR_GET ? separate_loop_variable(&separator, &b, instr)
                                          : separate_operation(&separator, &b, instr);
        separator.parts[instr->id] = parts;
        if (parts.uniform)
            instr->replacement = ir_op2(&b, IR_ADD, parts.uniform, parts.pattern);
    }
    ir_update_all(kernel);
    return true;
}
