/* merge.c: where paths meet. A value that differs between them travels in variables, one for each
 * of its parts. */
#include "front/lua/lowering.h"

#include <string.h>

enum { MAX_PARTS = 3 + 2 * IR_MAX_RANK, EXACT_IN_ANY_FLOAT = 1 << 24 };

/* What several values have in common. */
typedef struct {
    ValueKind kind;
    bool is_optional; /* some may be nil */
    bool may_not_fit; /* some may be integers that only a float can hold */
    Dtype dtype;
    int rank;
    /* The first that is not nil, and for MIXED one that clashes with it. */
    const Value *example, *clash;
} Type;

/* The variables for a value of a type. */
typedef struct {
    Type type;
    IrVariable *variables[MAX_PARTS];
} Carrier;

static bool is_same(const Value *x, const Value *y) {
    return x == y ||
           (x->kind == y->kind && x->scalar == y->scalar && x->view == y->view &&
            x->present == y->present && x->fits == y->fits && x->position == y->position &&
            (x->input == y->input || x->kind <= VALUE_F64) &&
            (x->kind != VALUE_STRING || !strcmp(x->text, y->text)) && x->kind != VALUE_MIXED);
}

static bool has_view(ValueKind kind) {
    return kind == VALUE_ARRAY || kind == VALUE_SHAPE;
}

static bool is_kept_as_float(const Value *value) {
    return value->kind == VALUE_INTEGER && value->scalar->type != IR_I64;
}

static bool accepts(const Type *type, const Value *value) {
    if (kind_is_number(type->kind))
        return kind_is_number(value->kind);
    if (type->kind != value->kind)
        return false;
    return value->kind == VALUE_BOOLEAN ||
           (value->view && type->dtype == value->view->dtype && type->rank == value->view->rank);
}

/* Widens a type, which starts zeroed, to take in a value. Returns whether it changed. */
static bool widen(Type *type, const Value *value) {
    Type before = *type;
    if (type->kind == VALUE_MIXED)
        return false;
    if (value->kind == VALUE_MIXED) {
        *type = (Type){.kind = VALUE_MIXED, .example = value->sides[0], .clash = value->sides[1]};
        return true;
    }
    type->is_optional |= value->kind == VALUE_NIL || value->present;
    if (value->kind == VALUE_NIL)
        return type->is_optional != before.is_optional;
    if (type->kind == VALUE_NIL) {
        *type = (Type){.kind = value->kind, .is_optional = type->is_optional, .example = value};
        type->dtype = value->view ? value->view->dtype : DTYPE_BOOL;
        type->rank = value->view ? value->view->rank : 0;
    }
    type->may_not_fit |= value->fits || is_kept_as_float(value);
    if (accepts(type, value)) {
        type->kind = kind_of_both(type->kind, value->kind);
    } else {
        type->kind = VALUE_MIXED;
        type->clash = value;
    }
    return type->kind != before.kind || type->is_optional != before.is_optional ||
           type->may_not_fit != before.may_not_fit;
}

static const Value *mixed_value(Lowering *lowering, const Type *type) {
    Value *mixed = value_new(lowering, VALUE_MIXED, NULL);
    mixed->sides[0] = type->example;
    mixed->sides[1] = type->clash;
    return mixed;
}

/* Lists where a value keeps its instructions, and returns how many places there are. */
static int find_parts(Value *value, View *view, IrInstr **parts[MAX_PARTS]) {
    int count = 0;
    parts[count++] = &value->present;
    if (!view) {
        parts[count++] = &value->scalar;
        parts[count++] = &value->fits;
        return count;
    }
    parts[count++] = &view->pointer;
    parts[count++] = &view->offset;
    for (int axis = 0; axis < view->rank; axis++) {
        parts[count++] = &view->lengths[axis];
        parts[count++] = &view->strides[axis];
    }
    return count;
}

static IrType part_type(const Lowering *lowering, ValueKind kind, int part) {
    if (!has_view(kind))
        return part == 1 ? kind_type(lowering, kind) : IR_BOOL;
    if (part < 2)
        return part == 0 ? IR_BOOL : IR_POINTER;
    return part % 2 ? IR_I64 : view_index_type(lowering);
}

static bool carries_fit(const Type *type) {
    return type->kind == VALUE_INTEGER && type->may_not_fit;
}

static bool needs_variables(const Type *type) {
    return type->kind != VALUE_NIL && type->kind != VALUE_MIXED;
}

static Carrier carrier_create(Lowering *lowering, const Type *type) {
    Carrier carrier = {.type = *type};
    int count = !needs_variables(type) ? 0
                : has_view(type->kind) ? 3 + 2 * type->rank
                                       : 2 + carries_fit(type);
    for (int part = !type->is_optional; part < count; part++)
        carrier.variables[part] =
            ir_variable_create(lowering->b.kernel, part_type(lowering, type->kind, part), NULL);
    return carrier;
}

static void carrier_load(Lowering *lowering, const Carrier *carrier, const Value *given) {
    IrBuilder *b = &lowering->b;
    if (!needs_variables(&carrier->type))
        return;
    if (given->kind == VALUE_NIL) {
        ir_set(b, carrier->variables[0], ir_int(b, IR_BOOL, false));
        if (carries_fit(&carrier->type))
            ir_set(b, carrier->variables[2], ir_int(b, IR_BOOL, true));
        return;
    }
    Value value = *given;
    View view = given->view ? *given->view : (View){0};
    if (!value.present)
        value.present = ir_int(b, IR_BOOL, true);
    if (!carries_fit(&carrier->type))
        value_require_fit(lowering, given);
    else if (!value.fits)
        value.fits = is_kept_as_float(given) ? float_is_integer(lowering, given->scalar)
                                             : ir_int(b, IR_BOOL, true);
    if (kind_is_number(value.kind))
        value.scalar = value_convert(lowering, given, carrier->type.kind);
    IrInstr **parts[MAX_PARTS];
    int count = find_parts(&value, given->view ? &view : NULL, parts);
    for (int part = 0; part < count; part++)
        if (carrier->variables[part])
            ir_set(b, carrier->variables[part], *parts[part]);
}

static const Value *carrier_unload(Lowering *lowering, const Carrier *carrier) {
    const Type *type = &carrier->type;
    if (!needs_variables(type))
        return type->kind == VALUE_NIL ? value_nil(lowering) : mixed_value(lowering, type);
    Value *value = value_new(lowering, type->kind, NULL);
    value->line = type->example->line;
    View *view = NULL;
    if (has_view(type->kind)) {
        const View *example = type->example->view;
        value->view = view = ARENA_NEW(lowering->round.arena, View);
        *view = (View){.name = example->name,
                       .dtype = type->dtype,
                       .rank = type->rank,
                       .first_axis = example->first_axis};
    }
    IrInstr **parts[MAX_PARTS];
    int count = find_parts(value, view, parts);
    for (int part = 0; part < count; part++)
        if (carrier->variables[part])
            *parts[part] = ir_get(&lowering->b, carrier->variables[part]);
    return value;
}

void meeting_jump(Lowering *lowering, Meeting *meeting, Values values) {
    Arena *arena = lowering->round.arena;
    if (!meeting->label)
        meeting->label = ir_label_create(&lowering->b);
    ir_goto(&lowering->b, meeting->label);
    values.items = arena_copy(arena, values.items, (size_t)values.count * sizeof *values.items);
    LIST_PUSH(arena, &meeting->edges, (Edge){lowering->b.list->last, values});
}

static const Value *untested(const Value *value) {
    return value->tested ? value->tested : value;
}

/* What math.floor gives may be infinite or huge, so it goes on in a float if the other paths'
 * integers can too. Gives that float's kind, or else INTEGER. */
static ValueKind kind_to_carry_integers(const Meeting *meeting, int position) {
    ValueKind kind = VALUE_INTEGER;
    LIST_EACH (edge, &meeting->edges) {
        const IrInstr *number = edge->values.items[position]->scalar;
        if (number && number->type != IR_I64)
            kind = kind_of_both(kind, number->type == IR_F32 ? VALUE_F32 : VALUE_F64);
        else if (number && (!ir_is_const(number) || ir_const_value(number) > EXACT_IN_ANY_FLOAT ||
                            ir_const_value(number) < -EXACT_IN_ANY_FLOAT))
            return VALUE_INTEGER;
    }
    return kind;
}

static const Value *merge_position(Lowering *lowering, const Meeting *meeting, int position) {
    const Value *first = meeting->edges.items[0].values.items[position];
    bool agree = true, agreed_before_tests = true;
    Type type = {0};
    LIST_EACH (edge, &meeting->edges) {
        const Value *value = edge->values.items[position];
        if (!first || !value)
            return NULL;
        agree &= is_same(first, value);
        agreed_before_tests &= is_same(untested(first), untested(value));
        widen(&type, value);
    }
    if (agree || agreed_before_tests)
        return agree ? first : untested(first);

    ValueKind kind = type.kind;
    if (kind == VALUE_INTEGER)
        type.kind = kind_to_carry_integers(meeting, position);
    Carrier carrier = carrier_create(lowering, &type);
    IrBuilder here = lowering->b;
    LIST_EACH (edge, &meeting->edges) {
        lowering->b = ir_builder_before(here.kernel, edge->jump);
        carrier_load(lowering, &carrier, edge->values.items[position]);
    }
    lowering->b = here;
    carrier.type.kind = kind;
    return carrier_unload(lowering, &carrier);
}

Values meeting_place(Lowering *lowering, Meeting *meeting) {
    IrInstr *before_label = lowering->b.list->last;
    ir_label_place(&lowering->b, meeting->label);
    Values merged = values_new(lowering, meeting->edges.items[0].values.count);
    for (int position = 0; position < merged.count; position++)
        merged.items[position] = merge_position(lowering, meeting, position);
    if (before_label->op == IR_GOTO && before_label->target == meeting->label)
        ir_remove(before_label);
    return merged;
}

/* What earlier rounds have found of one register. */
typedef struct {
    bool varies;
    Type type;
} Hint;

struct LoopHead {
    IrInstr *label;
    Hint *hints;
    Values values;
    Carrier **carriers; /* for the registers that vary */
};

/* A copy that outlasts the round, and is fit only for messages and for its view's description. */
static const Value *keep_example(Lowering *lowering, const Value *value) {
    if (!value)
        return NULL;
    Value *copy = arena_copy(lowering->arena, value, sizeof *value);
    if (value->view)
        copy->view = arena_copy(lowering->arena, value->view, sizeof *value->view);
    return copy;
}

static bool widen_hint(Lowering *lowering, Hint *hint, const Value *value) {
    Type *type = &hint->type;
    if (!widen(type, value))
        return false;
    type->example = keep_example(lowering, type->example);
    type->clash = keep_example(lowering, type->clash);
    return true;
}

LoopHead *loop_enter(Lowering *lowering, void **memory, Values registers) {
    Arena *arena = lowering->round.arena;
    size_t count = (size_t)registers.count;
    if (!*memory)
        *memory = ARENA_ARRAY(lowering->arena, Hint, count);
    LoopHead *head = ARENA_NEW(arena, LoopHead);
    *head = (LoopHead){ir_label_create(&lowering->b), *memory,
                       values_new(lowering, registers.count), ARENA_ARRAY(arena, Carrier *, count)};
    for (size_t i = 0; i < count; i++) {
        if (!registers.items[i] || !head->hints[i].varies)
            continue;
        widen_hint(lowering, &head->hints[i], registers.items[i]);
        Carrier carrier = carrier_create(lowering, &head->hints[i].type);
        carrier_load(lowering, &carrier, registers.items[i]);
        head->carriers[i] = arena_copy(arena, &carrier, sizeof carrier);
    }
    ir_label_place(&lowering->b, head->label);
    for (size_t i = 0; i < count; i++) {
        if (head->carriers[i])
            registers.items[i] = carrier_unload(lowering, head->carriers[i]);
        head->values.items[i] = registers.items[i];
    }
    return head;
}

void loop_repeat(Lowering *lowering, LoopHead *head, Values registers) {
    for (int i = 0; i < registers.count; i++) {
        const Value *start = head->values.items[i], *value = registers.items[i];
        Hint *hint = &head->hints[i];
        if (!start || !value || start->kind == VALUE_MIXED || is_same(start, value) ||
            is_same(start, untested(value)))
            continue;
        if (!hint->varies)
            widen_hint(lowering, hint, start);
        lowering->round.is_unsettled |= widen_hint(lowering, hint, value) || !hint->varies;
        hint->varies = true;
        /* A round that will be thrown away may have no variables of the right types. */
        if (!lowering->round.is_unsettled)
            carrier_load(lowering, head->carriers[i], value);
    }
    ir_goto(&lowering->b, head->label);
}
