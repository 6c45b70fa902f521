/* One walk in order, knowing the value that each variable holds. Each way out of a construct
 * notes the values of the variables that the construct sets; where those differ, a new variable
 * carries the value out. A loop's head is treated likewise. */
#include "ir/pass/numbering.h"

typedef struct {
    IrInstr *value;    /* what it holds at this point of the walk; NULL for zero */
    IrList *home;      /* it carries nothing into or out of this list */
    IrInstr *first;    /* its first GET or SET */
    uint32_t last_set; /* the order of the latest SET seen */
} Variable;

/* A way to the point just after a construct. */
typedef struct {
    IrList *list;
    IrInstr *jump; /* NULL for the end of the list */
    IrInstr **values;
} Exit;

typedef struct {
    uint32_t order, depth; /* its place in the walk, and how many constructs are around it */
    LIST(IrVariable *) assigned;
    LIST(Exit) exits;
} Construct;

typedef struct {
    IrKernel *kernel;
    Arena *scratch;
    Numbering numbering;
    Variable *variables;
    Construct **constructs; /* by id */
} Forwarder;

static uint32_t depth_of(const Forwarder *forwarder, const IrList *list) {
    return list->owner ? forwarder->constructs[list->owner->id]->depth + 1 : 0;
}

static IrList *list_around_both(const Forwarder *forwarder, IrList *first, IrList *second) {
    while (first != second) {
        if (depth_of(forwarder, first) > depth_of(forwarder, second))
            first = first->owner->list;
        else
            second = second->owner->list;
    }
    return first;
}

static void find_homes(Forwarder *forwarder) {
    uint32_t order = 0;
    IR_WALK (instr, &forwarder->kernel->body) {
        order++;
        if (ir_op_has(instr->op, IR_NESTS)) {
            Construct *construct = ARENA_NEW(forwarder->scratch, Construct);
            *construct = (Construct){.order = order, .depth = depth_of(forwarder, instr->list)};
            forwarder->constructs[instr->id] = construct;
        } else if (instr->op == IR_GET || instr->op == IR_SET) {
            Variable *variable = &forwarder->variables[instr->variable->id];
            if (!variable->first)
                *variable = (Variable){.first = instr, .home = instr->list};
            variable->home = list_around_both(forwarder, variable->home, instr->list);
        }
    }
}

/* A variable that may be read before it is set can carry a value round any loop that it is in. */
static void widen_home(Variable *variable) {
    const IrInstr *first = variable->first;
    if (first->variable->is_merge || (first->op == IR_SET && first->list == variable->home))
        return;
    for (IrInstr *owner = variable->home->owner; owner; owner = owner->list->owner)
        if (owner->op == IR_LOOP)
            variable->home = owner->list;
}

static void find_assignments(Forwarder *forwarder) {
    uint32_t order = 0;
    IR_WALK (instr, &forwarder->kernel->body) {
        order++;
        if (instr->op != IR_SET)
            continue;
        Variable *variable = &forwarder->variables[instr->variable->id];
        if (!variable->last_set)
            widen_home(variable);
        for (IrList *list = instr->list; list != variable->home; list = list->owner->list) {
            Construct *construct = forwarder->constructs[list->owner->id];
            if (variable->last_set > construct->order)
                break;
            LIST_PUSH(forwarder->scratch, &construct->assigned, instr->variable);
        }
        variable->last_set = order;
    }
}

static IrInstr *value_of(Forwarder *forwarder, const IrVariable *variable) {
    IrInstr *value = forwarder->variables[variable->id].value;
    return value ? ir_current(value)
                 : ir_leaf(forwarder->kernel, IR_CONST, variable->type, (IrScalar){0});
}

static IrInstr **snapshot(Forwarder *forwarder, const Construct *construct) {
    IrInstr **values = ARENA_ARRAY(forwarder->scratch, IrInstr *, construct->assigned.count);
    for (size_t i = 0; i < construct->assigned.count; i++)
        values[i] = value_of(forwarder, construct->assigned.items[i]);
    return values;
}

static void restore(Forwarder *forwarder, const Construct *construct, IrInstr **values) {
    for (size_t i = 0; i < construct->assigned.count; i++)
        forwarder->variables[construct->assigned.items[i]->id].value = values[i];
}

static void add_exit(Forwarder *forwarder, const IrInstr *from, IrList *list, IrInstr *jump) {
    Construct *construct = forwarder->constructs[from->id];
    LIST_PUSH(forwarder->scratch, &construct->exits,
              (Exit){list, jump, snapshot(forwarder, construct)});
}

static IrVariable *create_merge(Forwarder *forwarder, const IrVariable *original) {
    IrVariable *merge = ir_variable_create(forwarder->kernel, original->type, original->name);
    merge->is_merge = true;
    return merge;
}

/* The value after `instr` of the variable at `position` among those that it assigns. */
static IrInstr *merge_exits(Forwarder *forwarder, IrInstr *instr, size_t position) {
    Construct *construct = forwarder->constructs[instr->id];
    IrInstr *first = ir_current(construct->exits.items[0].values[position]);
    bool agree = numbering_in_scope(&forwarder->numbering, first);
    LIST_EACH (exit, &construct->exits)
        agree &= ir_current(exit->values[position]) == first;
    if (agree)
        return first;

    IrVariable *merge = create_merge(forwarder, construct->assigned.items[position]);
    LIST_EACH (exit, &construct->exits) {
        IrBuilder b = {forwarder->kernel, exit->list, exit->jump, instr->place};
        ir_set(&b, merge, exit->values[position]);
    }
    IrBuilder b = {forwarder->kernel, instr->list, instr->next, instr->place};
    return ir_get(&b, merge);
}

/* Each returns whether the point just after what it walked can be reached. */
static bool walk_from(Forwarder *forwarder, IrList *list, IrInstr *first);

static bool walk_body(Forwarder *forwarder, IrList *list, IrInstr *first) {
    numbering_enter(&forwarder->numbering, list);
    bool reaches_end = walk_from(forwarder, list, first);
    numbering_leave(&forwarder->numbering, list);
    return reaches_end;
}

static void walk_arm(Forwarder *forwarder, IrList *list) {
    if (walk_body(forwarder, list, list->first))
        add_exit(forwarder, list->owner, list, NULL);
}

static void walk_loop(Forwarder *forwarder, IrInstr *loop) {
    Construct *construct = forwarder->constructs[loop->id];
    size_t count = construct->assigned.count;
    IrInstr **initial = snapshot(forwarder, construct);
    IrInstr **heads = ARENA_ARRAY(forwarder->scratch, IrInstr *, count);
    IrBuilder at_head = {forwarder->kernel, &loop->body, loop->body.first, loop->place};
    for (size_t i = 0; i < count; i++)
        heads[i] = ir_get(&at_head, create_merge(forwarder, construct->assigned.items[i]));
    restore(forwarder, construct, heads);

    bool repeats = walk_body(forwarder, &loop->body, at_head.before);
    if (!repeats)
        loop->op = IR_BLOCK;
    IrBuilder before = ir_builder_before(forwarder->kernel, loop);
    IrBuilder at_end = ir_builder_at_end(forwarder->kernel, &loop->body);
    for (size_t i = 0; i < count; i++) {
        IrInstr *next = value_of(forwarder, construct->assigned.items[i]);
        if (!repeats || next == heads[i] || next == initial[i]) {
            ir_replace(heads[i], initial[i]);
        } else {
            ir_set(&before, heads[i]->variable, initial[i]);
            ir_set(&at_end, heads[i]->variable, next);
        }
    }
}

static bool walk_construct(Forwarder *forwarder, IrInstr *instr) {
    Construct *construct = forwarder->constructs[instr->id];
    if (instr->op == IR_LOOP) {
        walk_loop(forwarder, instr);
    } else if (instr->op == IR_BLOCK) {
        walk_arm(forwarder, &instr->body);
    } else {
        IrInstr **initial = snapshot(forwarder, construct);
        walk_arm(forwarder, &instr->body);
        restore(forwarder, construct, initial);
        walk_arm(forwarder, &instr->otherwise);
    }
    if (!construct->exits.count)
        return false;
    for (size_t i = 0; i < construct->assigned.count; i++)
        forwarder->variables[construct->assigned.items[i]->id].value =
            merge_exits(forwarder, instr, i);
    return true;
}

static bool walk_instr(Forwarder *forwarder, IrInstr *instr) {
    if (ir_op_has(instr->op, IR_NESTS))
        return walk_construct(forwarder, instr);
    if (instr->op == IR_GET) {
        ir_replace(instr, value_of(forwarder, instr->variable));
    } else if (instr->op == IR_SET) {
        IrInstr *value = instr->args[0];
        if (!value->name && value->list)
            value->name = instr->variable->name;
        forwarder->variables[instr->variable->id].value = value;
        ir_remove(instr);
    } else if (instr->op == IR_BREAK) {
        add_exit(forwarder, instr->target, instr->list, instr);
    } else {
        numbering_visit(&forwarder->numbering, instr);
    }
    return !ir_op_has(instr->op, IR_JUMPS);
}

static bool walk_from(Forwarder *forwarder, IrList *list, IrInstr *first) {
    for (IrInstr *instr = first, *next; instr; instr = next) {
        ir_update_args(instr);
        if (instr->op == IR_IF && ir_is_const(instr->args[0])) {
            IrList *taken = instr->args[0]->constant.bits ? &instr->body : &instr->otherwise;
            ir_move(taken->first, NULL, list, instr->next);
            next = instr->next;
            ir_remove(instr);
            continue;
        }
        next = instr->next;
        if (!walk_instr(forwarder, instr)) {
            while (list->last != instr)
                ir_remove(list->last);
            return false;
        }
    }
    return true;
}

bool pass_forward(IrKernel *kernel, Arena *scratch) {
    Forwarder forwarder = {kernel, scratch, numbering_start(kernel, scratch),
                           ARENA_ARRAY(scratch, Variable, kernel->variable_count),
                           ARENA_ARRAY(scratch, Construct *, kernel->instr_count)};
    find_homes(&forwarder);
    find_assignments(&forwarder);
    walk_from(&forwarder, &kernel->body, kernel->body.first);
    ir_update_all(kernel);
    return true;
}
