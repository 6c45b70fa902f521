/* arrays.c: subscripts, elements, lengths and shapes. */
#include "front/lua/lowering.h"
#include "ir/saturate.h"

#include <string.h>

IrType view_index_type(const Lowering *lowering) {
    return lowering->program->options.is_small ? IR_I32 : IR_I64;
}

static Value *wrap_view(Lowering *lowering, ValueKind kind, const View *view) {
    Value *value = value_new(lowering, kind, NULL);
    value->view = arena_copy(lowering->round.arena, view, sizeof *view);
    return value;
}

const Value *view_value(Lowering *lowering, const View *view) {
    return wrap_view(lowering, VALUE_ARRAY, view);
}

const Value *view_create(Lowering *lowering, IrSpace space, const char *name, Dtype dtype, int rank,
                         const int64_t *lengths) {
    IrBuilder *b = &lowering->b;
    IrObject *object = ir_object_create(b->kernel, space, name, b->place);
    View view = {.name = name,
                 .dtype = dtype,
                 .rank = rank,
                 .pointer = ir_address(b, object),
                 .offset = ir_int(b, view_index_type(lowering), 0),
                 .fills_object = rank == 1};
    int64_t count = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (lengths[axis] < 1 || lengths[axis] > SMALL_LIMIT / count)
            lua_refuse(lowering, "'%.100s' cannot have %lld elements along an axis", name,
                       (long long)lengths[axis]);
        view.lengths[axis] = ir_int(b, IR_I64, lengths[axis]);
        view.strides[axis] = ir_int(b, view_index_type(lowering), count);
        count *= lengths[axis];
    }
    object->element_size = dtype_info[dtype].size;
    object->size = (uint64_t)count * object->element_size;
    return view_value(lowering, &view);
}

/* Notes a subscript that is a result of gpu.index(). Returns whether the launch vouches for it. */
static bool note_index_use(Lowering *lowering, View *view, const Value *subscript) {
    LuaProgram *program = lowering->program;
    int position = subscript->position - 1;
    if (position < 0 || !view->input)
        return false;
    IndexUse use = {.array = view->input,
                    .axis = view->first_axis,
                    .position = position,
                    .is_unchecked = program->options.is_covered && !lowering->uses_block &&
                                    !view->fills_object};
    IndexUseLink link = {program->uses.count, view->uses};
    view->uses = arena_copy(lowering->round.arena, &link, sizeof link);
    LIST_PUSH(lowering->arena, &program->uses, use);

    unsigned seen = 0;
    for (const IndexUseLink *each = view->uses; each; each = each->previous)
        seen |= 1U << program->uses.items[each->use].position;
    if (__builtin_popcount(seen) == program->index_rank)
        for (const IndexUseLink *each = view->uses; each; each = each->previous)
            program->uses.items[each->use].is_complete = true;
    return use.is_unchecked;
}

/* Whether the subscripts so far are just the positions that share z, in order. If so it notes that
 * the launch must let them be taken as one. */
static bool joins_axes_along_z(Lowering *lowering, const View *view) {
    IndexUse *uses = lowering->program->uses.items;
    int axis = view->first_axis;
    if (axis < 1 || axis != lowering->program->index_rank - 3 || view->rank == 1 || !view->input ||
        !view->input->type.is_dense)
        return false;
    for (const IndexUseLink *each = view->uses; each; each = each->previous, axis--)
        if (uses[each->use].axis != axis || uses[each->use].position != axis ||
            !uses[each->use].is_unchecked)
            return false;
    for (const IndexUseLink *each = view->uses; axis < 0 && each->previous; each = each->previous)
        uses[each->use].is_joined = true;
    return axis < 0;
}

/* A small array has no element where saturating makes a difference. */
static IrInstr *saturated_index(IrBuilder *b, IrInstr *index) {
    enum { NEAR = 16 };
    bool steps_back = index->op == IR_ADD && ir_is_const(index->args[1]) &&
                      ir_const_value(index->args[1]) < 0 && ir_const_value(index->args[1]) > -NEAR;
    return steps_back ? ir_op2(b, IR_ADD, ir_saturate(b, index->args[0]), index->args[1])
                      : ir_saturate(b, index);
}

/* What a subscript picks: a view with one axis less, if `holds`. */
typedef struct {
    View view;
    Subscript subscript;
    IrInstr *holds;
} Pick;

static Pick pick(Lowering *lowering, const Value *array, const Value *key) {
    IrBuilder *b = &lowering->b;
    View view = *array->view;
    value_require(lowering, array);
    if (view.rank == 0)
        lua_refuse(lowering, "'%.100s' has no axes: reshape it to { 1 } first", view.name);
    const char *purpose = arena_format(lowering->round.arena, "index '%.100s' with", view.name);
    IrInstr *position = value_as_integer(lowering, key, purpose);
    LIST_PUSH(lowering->round.arena, &lowering->round.indices, position);
    IrInstr *index = ir_op2(b, IR_ADD, position, ir_int(b, IR_I64, -1));
    if (lowering->program->options.is_small)
        index = saturated_index(b, index);
    Subscript subscript = {view.name, view.first_axis + 1, index, view.lengths[0]};
    if (view.first_axis + view.rank == 1)
        subscript.axis = 0;
    IrInstr *holds = note_index_use(lowering, &view, key)
                         ? ir_int(b, IR_BOOL, true)
                         : ir_op2(b, IR_ULT, index, view.lengths[0]);

    IrInstr *step = view.offset->type == IR_I32 ? ir_op1(b, IR_WRAP, index) : index;
    view.offset = ir_op2(b, IR_ADD, view.offset, ir_op2(b, IR_MUL, step, view.strides[0]));
    if (joins_axes_along_z(lowering, &view))
        view.offset = ir_op2(b, IR_MUL, lowering->round.along_z, view.strides[0]);
    view.rank--;
    view.first_axis++;
    memmove(view.lengths, view.lengths + 1, (size_t)view.rank * sizeof *view.lengths);
    memmove(view.strides, view.strides + 1, (size_t)view.rank * sizeof *view.strides);
    return (Pick){view, subscript, holds};
}

/* As in Lua, a row that is not there is nil, and only using it is a fault. */
static const Value *pick_row(Lowering *lowering, const Value *array, const Value *key) {
    Pick row = pick(lowering, array, key);
    Value *value = wrap_view(lowering, VALUE_ARRAY, &row.view);
    if (!ir_is_const(row.holds) || !row.holds->constant.bits) {
        value->present = row.holds;
        value->picked_by = arena_copy(lowering->round.arena, &row.subscript, sizeof row.subscript);
    }
    return value;
}

/* The access through the pointer must be passed to `vouch`. */
static IrInstr *element_pointer(Lowering *lowering, const Value *array, const Value *key) {
    IrBuilder *b = &lowering->b;
    Pick element = pick(lowering, array, key);
    IrInstr *offset = element.subscript.index;
    if (!element.view.fills_object) {
        value_check_subscript(lowering, element.holds, &element.subscript);
        offset = element.view.offset;
    }
    if (offset->type == IR_I32)
        offset = ir_op1(b, IR_SEXT, offset);
    return ir_advance(b, element.view.pointer, offset, dtype_info[element.view.dtype].size);
}

/* Spares the latest access a second check, when each of its axes has had one. */
static void vouch(Lowering *lowering, const View *view) {
    const IrBuilder *b = &lowering->b;
    (b->before ? b->before->previous : b->list->last)->access.in_bounds = !view->fills_object;
}

const Value *value_from_element(Lowering *lowering, Dtype dtype, IrInstr *element) {
    if (dtype == DTYPE_BOOL)
        return value_new(lowering, VALUE_BOOLEAN, element);
    if (ir_type_is_float(element->type))
        return value_new(lowering, dtype == DTYPE_F32 ? VALUE_F32 : VALUE_F64, element);
    return value_new(lowering, VALUE_INTEGER, ir_convert(&lowering->b, element, dtype, DTYPE_I64));
}

static IrInstr *to_element(Lowering *lowering, const View *view, const Value *value) {
    const char *purpose = arena_format(lowering->round.arena, "store, in the %s array '%.100s',",
                                       dtype_info[view->dtype].name, view->name);
    switch (view->dtype) {
    case DTYPE_BOOL:
        if (value->kind != VALUE_BOOLEAN)
            lua_refuse(lowering, "attempt to %s %s: store a comparison, such as `v ~= 0`", purpose,
                       value_words(lowering, value));
        value_require(lowering, value);
        return value->scalar;
    case DTYPE_F32: return value_as_float(lowering, value, VALUE_F32, purpose);
    case DTYPE_F64: return value_as_float(lowering, value, VALUE_F64, purpose);
    default:
        return ir_convert(&lowering->b, value_as_integer(lowering, value, purpose), DTYPE_I64,
                          view->dtype);
    }
}

static const Value *array_field(Lowering *lowering, const Value *array, const char *field) {
    const View *view = array->view;
    value_require(lowering, array);
    if (!strcmp(field, "shape"))
        return wrap_view(lowering, VALUE_SHAPE, view);
    if (!strcmp(field, "ndim"))
        return value_integer(lowering, view->rank);
    if (!strcmp(field, "dtype"))
        return value_string(lowering, dtype_info[view->dtype].name);
    if (strcmp(field, "size") != 0)
        lua_refuse(lowering,
                   "an array has no '%.100s' in a kernel: use its elements, #%s, or the fields "
                   "shape, size, ndim and dtype",
                   field, view->name);
    IrInstr *size = ir_int(&lowering->b, IR_I64, 1);
    for (int axis = 0; axis < view->rank; axis++)
        size = ir_op2(&lowering->b, IR_MUL, size, view->lengths[axis]);
    return value_new(lowering, VALUE_INTEGER, size);
}

static const Value *shape_item(Lowering *lowering, const Value *shape, const Value *key) {
    IrBuilder *b = &lowering->b;
    const View *view = shape->view;
    value_require(lowering, shape);
    IrInstr *axis = value_as_integer(lowering, key, "index a shape with");
    IrInstr *length = ir_int(b, IR_I64, 0), *present = ir_int(b, IR_BOOL, false);
    for (int i = 0; i < view->rank; i++) {
        IrInstr *is_this = ir_op2(b, IR_EQ, axis, ir_int(b, IR_I64, i + 1));
        length = ir_op3(b, IR_SELECT, is_this, view->lengths[i], length);
        present = ir_op2(b, IR_OR, present, is_this);
    }
    if (ir_is_const(present) && !present->constant.bits)
        return value_nil(lowering);
    Value *item = value_new(lowering, VALUE_INTEGER, length);
    item->present = ir_is_const(present) ? NULL : present;
    return item;
}

static _Noreturn void refuse_to_index(Lowering *lowering, const Value *indexed) {
    const char *advice = kind_is_number(indexed->kind)   ? "use one subscript for each axis"
                         : indexed->kind == VALUE_STRING ? "a kernel has no strings, so use numbers"
                                                         : "give it an array or a table";
    lua_refuse(lowering, "attempt to index %s: %s", value_words(lowering, indexed), advice);
}

const Value *value_index(Lowering *lowering, const Value *indexed, const Value *key) {
    if (indexed->kind == VALUE_TABLE)
        return input_index(lowering, indexed, key);
    if (indexed->kind == VALUE_SHAPE)
        return shape_item(lowering, indexed, key);
    if (indexed->kind != VALUE_ARRAY)
        refuse_to_index(lowering, indexed);
    const View *view = indexed->view;
    if (key->kind == VALUE_STRING)
        return array_field(lowering, indexed, key->text);
    if (view->rank > 1)
        return pick_row(lowering, indexed, key);
    IrInstr *element =
        ir_load(&lowering->b, view->dtype, element_pointer(lowering, indexed, key), false);
    vouch(lowering, view);
    return value_from_element(lowering, view->dtype, element);
}

/* The view, if it is one whose elements a single subscript reaches. */
static const View *writable_row(Lowering *lowering, const Value *array) {
    if (array->kind == VALUE_TABLE || array->kind == VALUE_SHAPE)
        lua_refuse(lowering,
                   "attempt to write to %s: a kernel can write only to arrays, so make "
                   "one with gpu.array or gpu.zeros",
                   value_words(lowering, array));
    if (array->kind != VALUE_ARRAY)
        refuse_to_index(lowering, array);
    if (array->view->rank > 1)
        lua_refuse(lowering,
                   "attempt to write a whole row of '%.100s', which has %d axes: write one "
                   "element, with a subscript for each",
                   array->view->name, array->view->first_axis + array->view->rank);
    return array->view;
}

void value_assign(Lowering *lowering, const Value *indexed, const Value *key, const Value *value) {
    const View *view = writable_row(lowering, indexed);
    IrInstr *pointer = element_pointer(lowering, indexed, key);
    ir_store(&lowering->b, view->dtype, pointer, to_element(lowering, view, value), false);
    vouch(lowering, view);
}

const Value *view_atomic(Lowering *lowering, IrAtomic atomic, Values arguments) {
    const View *view = writable_row(lowering, arguments.items[0]);
    const DtypeInfo *info = &dtype_info[view->dtype];
    bool swaps = atomic == IR_ATOMIC_CAS;
    if (info->size < 4 || (swaps && ir_type_is_float(info->value)))
        lua_refuse(lowering, "gpu.atomic_%s needs an array of 32- or 64-bit %s, and '%.100s' is %s",
                   ir_atomic_names[atomic], swaps ? "integers" : "numbers", view->name, info->name);
    IrInstr *pointer = element_pointer(lowering, arguments.items[0], arguments.items[1]);
    IrInstr *first = to_element(lowering, view, arguments.items[2]);
    IrInstr *second = swaps ? to_element(lowering, view, arguments.items[3]) : NULL;
    IrInstr *old = ir_atomic(&lowering->b, atomic, view->dtype, pointer, first, second);
    vouch(lowering, view);
    return value_from_element(lowering, view->dtype, old);
}

const Value *value_length(Lowering *lowering, const Value *value) {
    if (value->kind == VALUE_TABLE)
        return input_length(lowering, value);
    if (value->kind != VALUE_SHAPE && (value->kind != VALUE_ARRAY || value->view->rank == 0))
        lua_refuse(lowering, "attempt to get the length of %s: use # on an array",
                   value_words(lowering, value));
    value_require(lowering, value);
    return value->kind == VALUE_SHAPE ? value_integer(lowering, value->view->rank)
                                      : value_new(lowering, VALUE_INTEGER, value->view->lengths[0]);
}
