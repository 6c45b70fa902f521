/* element.c: functions of arrays' elements, as gpu.map takes. One is first compiled as a kernel of
 * its own, which is never run: that settles its types, and shows what it may do. To inline it is
 * then to run one more round of lowering, in another kernel. */
#include "front/lua/lowering.h"

enum { STAND_IN_SIZE = 8 };

/* Memory of which the passes know nothing. Such objects alone have no name. */
static IrInstr *stand_in(IrBuilder *b) {
    IrObject *object = ir_object_create(b->kernel, IR_SPACE_GLOBAL, NULL, b->place);
    object->size = STAND_IN_SIZE;
    return ir_address(b, object);
}

const Value *element_read(Lowering *lowering, Dtype dtype) {
    IrBuilder *b = &lowering->b;
    if (!lowering->elements)
        return value_from_element(lowering, dtype, ir_load(b, dtype, stand_in(b), false));
    /* A constant would close paths, and so change the types that were settled. */
    IrVariable *opaque = ir_variable_create(b->kernel, dtype_info[dtype].value, NULL);
    ir_set(b, opaque, *lowering->elements++);
    return value_from_element(lowering, dtype, ir_get(b, opaque));
}

void element_check_result(Lowering *lowering, Values results) {
    const Value *result = results.count ? results.items[0] : value_nil(lowering);
    if (result->kind != VALUE_BOOLEAN && !kind_is_number(result->kind))
        lua_refuse(lowering, "a function of elements must return a number or a boolean, not %s",
                   value_words(lowering, result));
}

IrInstr *element_give(Lowering *lowering, const Value *result) {
    if (result->kind == VALUE_MIXED)
        value_refuse_mixed(lowering, result, NULL);
    value_require(lowering, result);
    IrInstr *scalar = result->kind == VALUE_INTEGER ? value_as_integer(lowering, result, "return")
                                                    : result->scalar;
    if (!lowering->elements) {
        Dtype dtype = scalar->type == IR_BOOL ? DTYPE_BOOL : number_dtype(scalar->type);
        lowering->program->result_dtype = dtype;
        ir_store(&lowering->b, dtype, stand_in(&lowering->b), scalar, false);
    }
    return scalar;
}

bool element_is_pure(const IrKernel *kernel) {
    IR_WALK (instr, &kernel->body) {
        const IrObject *object = ir_op_has(instr->op, IR_ACCESS) ? instr->access.object : NULL;
        if (instr->op == IR_CHECK || instr->op == IR_PRINT ||
            (object && object->name &&
             (object->space != IR_SPACE_PRIVATE || !instr->access.in_bounds)))
            return false;
    }
    return true;
}

IrInstr *lua_program_inline(IrBuilder *b, const LuaProgram *program, IrInstr *const *elements,
                            uint32_t first_slot, uint32_t first_binding) {
    static IrInstr *const no_elements[1];
    Lowering lowering = *program->settled;
    lowering.arena = b->kernel->arena;
    lowering.elements = elements ? elements : no_elements;
    lowering.first_slot = first_slot;
    lowering.first_binding = first_binding;
    IrType type = dtype_info[program->result_dtype].value;
    IrVariable *variable = ir_variable_create(b->kernel, type, NULL);
    IrInstr *block = ir_begin_block(b);
    IrInstr *result = round_lower(&lowering, lowering.arena, *b);
    if (result)
        ir_set(&lowering.b, variable, result);
    ir_end(b, block);
    return ir_get(b, variable);
}
