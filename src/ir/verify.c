/* Checks a kernel's types, scopes and targets. */
#include "ir/build.h"

typedef struct {
    const IrKernel *kernel;
    bool *visible; /* by id: a value in scope, or a construct that is open */
} Verifier;

static void require(const Verifier *verifier, const IrInstr *instr, bool holds, const char *rule) {
    if (holds)
        return;
    Error error;
    error_set(&error, ERROR_INTERNAL, "internal compiler error: %s (%s)", rule,
              ir_op_info[instr->op].name);
    source_error(&error, ERROR_INTERNAL, instr->place, error.message);
    arena_fail(verifier->kernel->arena, ERROR_INTERNAL, "%s", error.message);
}

static bool args_are(const IrInstr *instr, uint32_t first, IrType type) {
    for (uint32_t i = first; i < instr->arg_count; i++)
        if (instr->args[i]->type != type)
            return false;
    return true;
}

static bool table_op_is_typed(const IrInstr *instr) {
    const IrOpInfo *info = &ir_op_info[instr->op];
    if (instr->arg_count != info->operands || !args_are(instr, 0, instr->args[0]->type))
        return false;
    IrType type = instr->args[0]->type;
    if (info->traits & IR_CONVERTS)
        return type == info->from;
    if (info->traits & IR_FLOATS)
        return ir_type_is_float(type);
    bool is_logical = instr->op == IR_AND || instr->op == IR_OR || instr->op == IR_XOR;
    return ir_type_is_integer(type) || (is_logical && type == IR_BOOL);
}

static bool access_is_typed(const IrInstr *instr) {
    IrType where = instr->args[0]->type;
    return (instr->access.object ? ir_type_is_integer(where) : where == IR_POINTER) &&
           args_are(instr, 1, dtype_info[instr->access.dtype].value);
}

static bool is_typed(const IrInstr *instr) {
    if (ir_op_has(instr->op, IR_INTEGERS | IR_FLOATS | IR_CONVERTS))
        return table_op_is_typed(instr);
    if (ir_op_has(instr->op, IR_ACCESS))
        return access_is_typed(instr);
    switch (instr->op) {
    case IR_NOT:
    case IR_IF:
    case IR_BALLOT:
    case IR_VOTE: return args_are(instr, 0, IR_BOOL);
    case IR_WARP_MASK:
    case IR_SHUFFLE: return args_are(instr, 0, IR_I32);
    case IR_CHECK: return instr->args[0]->type == IR_BOOL; /* an index to report may follow */
    case IR_SELECT: return instr->args[0]->type == IR_BOOL && args_are(instr, 1, instr->type);
    case IR_ADVANCE: return instr->args[0]->type == IR_POINTER && args_are(instr, 1, IR_I64);
    case IR_DISTANCE:
    case IR_POINTER_BITS: return args_are(instr, 0, IR_POINTER);
    case IR_BITS_POINTER: return args_are(instr, 0, IR_I64);
    case IR_SET: return args_are(instr, 0, instr->variable->type);
    default: return true;
    }
}

static void verify_list(Verifier *verifier, const IrList *list) {
    IR_EACH (instr, list) {
        require(verifier, instr, instr->list == list, "in the wrong list");
        for (uint32_t i = 0; i < instr->arg_count; i++) {
            const IrInstr *arg = instr->args[i];
            require(verifier, instr, ir_op_has(arg->op, IR_LEAF) || verifier->visible[arg->id],
                    "an operand is out of scope");
        }
        require(verifier, instr, is_typed(instr), "an operand has the wrong type");
        if (instr->op == IR_BREAK)
            require(verifier, instr,
                    verifier->visible[instr->target->id] && instr->target->op != IR_IF,
                    "the target is not around it");
        if (ir_op_has(instr->op, IR_NESTS)) {
            verifier->visible[instr->id] = true;
            verify_list(verifier, &instr->body);
            verify_list(verifier, &instr->otherwise);
        }
        verifier->visible[instr->id] = instr->type != IR_VOID;
    }
    IR_EACH (instr, list)
        verifier->visible[instr->id] = false;
}

void ir_verify(const IrKernel *kernel) {
    Verifier verifier = {kernel, ARENA_ARRAY(kernel->arena, bool, kernel->instr_count)};
    verify_list(&verifier, &kernel->body);
}
