/* instructions.c: what each instruction does to the registers. */
#include "front/lua/activation.h"

/* Why the instructions that a kernel cannot have are refused. */
static const char *refusal_of(Opcode opcode) {
    switch (opcode) {
    case OP_NEWTABLE:
        return "a table constructor is not supported in a kernel: use locals, or "
               "gpu.private(dtype, n) for a small array, and pass sizes one by one";
    case OP_CLOSURE:
        return "a closure cannot be made inside a kernel: define the function outside, and pass "
               "it what it needs";
    case OP_CONCAT:
        return "a kernel has no strings, so `..` is not supported: use numbers, and give print "
               "its pieces as separate arguments";
    case OP_SETUPVAL:
        return "a kernel cannot assign to an upvalue (a local from outside the function): use a "
               "local of its own, or store the result in an array";
    case OP_TFORPREP:
        return "a generic `for ... in` is not supported in a kernel: write `for i = 1, #a do`";
    case OP_TBC: return "a <close> variable is not supported in a kernel: use a plain local";
    default: return "this function's bytecode is damaged";
    }
}

static const Value *upvalue(Activation *activation, int index) {
    const Prototype *prototype = activation->prototype;
    const char *name = (size_t)index < prototype->upvalue_names.count
                           ? prototype->upvalue_names.items[index]
                           : NULL;
    if (!name)
        name = arena_format(activation->lowering->round.arena, "upvalue %d", index + 1);
    return input_read(activation->lowering, (LuaInput){.route = ROUTE_UPVALUE,
                                                       .parent = activation->function,
                                                       .position = index + 1,
                                                       .name = name});
}

static const Value *operand_c(Activation *activation, Bytecode code) {
    return code.k ? activation_constant(activation, code.c) : register_read(activation, code.c);
}

/* As in C, a product is fused only into the sum that it is written in. Without names to say so, a
 * register below the sum's is taken for a local. */
static const Value *term(Activation *activation, Bytecode code, int slot) {
    const Value *value = register_read(activation, slot);
    const Prototype *prototype = activation->prototype;
    if (!value->is_product ||
        (prototype->is_stripped ? slot >= code.a
                                : !prototype_local(prototype, slot, activation->position)))
        return value;
    return value_new(activation->lowering, value->kind, value->scalar);
}

static const Value *arithmetic(Activation *activation, Bytecode code) {
    static const Operator by_opcode[] = {
        OPERATOR_ADD,   OPERATOR_SUBTRACT, OPERATOR_MULTIPLY,     OPERATOR_MODULO,
        OPERATOR_POWER, OPERATOR_DIVIDE,   OPERATOR_FLOOR_DIVIDE, OPERATOR_AND,
        OPERATOR_OR,    OPERATOR_XOR,      OPERATOR_SHIFT_LEFT,   OPERATOR_SHIFT_RIGHT};
    Lowering *lowering = activation->lowering;
    const Value *x = term(activation, code, code.b);
    const Value *immediate = value_integer(lowering, code.signed_c);
    switch (code.opcode) {
    case OP_ADDI: return value_arithmetic(lowering, OPERATOR_ADD, x, immediate);
    case OP_SHRI: return value_arithmetic(lowering, OPERATOR_SHIFT_RIGHT, x, immediate);
    case OP_SHLI: return value_arithmetic(lowering, OPERATOR_SHIFT_LEFT, immediate, x);
    case OP_ADDK ... OP_BXORK:
        return value_arithmetic(lowering, by_opcode[code.opcode - OP_ADDK], x,
                                activation_constant(activation, code.c));
    default:
        return value_arithmetic(lowering, by_opcode[code.opcode - OP_ADD], x,
                                term(activation, code, code.c));
    }
}

static const Value *unary(Lowering *lowering, Opcode opcode, const Value *x) {
    switch (opcode) {
    case OP_UNM: return value_negate(lowering, x);
    case OP_BNOT: return value_arithmetic(lowering, OPERATOR_XOR, x, value_integer(lowering, -1));
    case OP_LEN: return value_length(lowering, x);
    default:
        return value_new(lowering, VALUE_BOOLEAN,
                         ir_op1(&lowering->b, IR_NOT, value_truth(lowering, x)));
    }
}

static const Value *read_table(Activation *activation, Bytecode code) {
    Lowering *lowering = activation->lowering;
    const Value *table = code.opcode == OP_GETTABUP ? upvalue(activation, code.b)
                                                    : register_read(activation, code.b);
    const Value *key = code.opcode == OP_GETTABLE ? register_read(activation, code.c)
                       : code.opcode == OP_GETI   ? value_integer(lowering, code.c)
                       : code.opcode == OP_SELF   ? operand_c(activation, code)
                                                  : activation_constant(activation, code.c);
    if (code.opcode == OP_SELF)
        register_write(activation, code.a + 1, table);
    return value_index(lowering, table, key);
}

static void write_table(Activation *activation, Bytecode code) {
    Lowering *lowering = activation->lowering;
    const Value *key = code.opcode == OP_SETTABLE ? register_read(activation, code.b)
                       : code.opcode == OP_SETI   ? value_integer(lowering, code.b)
                                                  : activation_constant(activation, code.b);
    if (code.opcode == OP_SETTABUP)
        lua_refuse(lowering,
                   "a kernel cannot assign to the global or captured field '%.100s': declare it "
                   "`local`, or store the result in an array",
                   key->text ? key->text : "?");
    value_assign(lowering, register_read(activation, code.a), key, operand_c(activation, code));
}

/* A product that is passed on is no longer part of an expression. */
static const Value *passed_on(Activation *activation, int slot) {
    const Value *value = register_read(activation, slot);
    return value->is_product ? value_new(activation->lowering, value->kind, value->scalar) : value;
}

Values instruction_operands(Activation *activation, int first, int b) {
    int fixed = b ? b - 1 : activation->top - first;
    activation_require(activation, fixed >= 0);
    Values operands = values_new(activation->lowering, fixed + (b ? 0 : activation->open.count));
    for (int i = 0; i < operands.count; i++) {
        operands.items[i] =
            i < fixed ? passed_on(activation, first + i) : activation->open.items[i - fixed];
        if (operands.items[i]->kind == VALUE_MIXED)
            value_refuse_mixed(activation->lowering, operands.items[i], NULL);
    }
    return operands;
}

/* The last argument of a call to a Lua function is wanted to fill its remaining parameters. */
static int results_expected(Activation *activation, Bytecode code) {
    if (activation->position + 1 == activation->prototype->length)
        return 0;
    Bytecode next = prototype_instruction(activation->prototype, activation->position + 1);
    if (next.opcode == OP_RETURN)
        return next.a == code.a ? activation->call->wanted : ALL_RESULTS;
    const Value *callee = register_read(activation, next.a);
    if (callee->kind != VALUE_FUNCTION || callee->input->type.kind != INPUT_FUNCTION)
        return ALL_RESULTS;
    const Prototype *prototype = input_prototype(activation->lowering, callee->input);
    int remaining = prototype->parameter_count - (code.a - next.a - 1);
    return prototype->is_vararg || remaining < 1 ? ALL_RESULTS : remaining;
}

/* A statement's locals come into scope once it has computed all of them. */
static const char *name_of_result(const Activation *activation, int slot) {
    enum { LOOKAHEAD = 32 };
    for (int ahead = 1; ahead <= LOOKAHEAD; ahead++) {
        const LocalName *local =
            prototype_local(activation->prototype, slot, activation->position + ahead);
        if (local)
            return local->name;
    }
    return NULL;
}

Values instruction_call(Activation *activation, Bytecode code, Call call) {
    const Value *function = register_read(activation, code.a);
    call.arguments = instruction_operands(activation, code.a + 1, code.b);
    if (function->input && function->input->builtin)
        call.result_name = name_of_result(activation, code.a);
    value_call(activation->lowering, function, &call);
    registers_drop(activation, code.a);
    return call.results;
}

static void lower_call(Activation *activation, Bytecode code) {
    Call call = {.wanted = code.c - 1};
    if (call.wanted == ALL_RESULTS) {
        call.wanted = results_expected(activation, code);
        call.is_open = true;
    }
    registers_write(activation, code.a, instruction_call(activation, code, call), code.c - 1);
}

static Values extra_arguments(const Activation *activation) {
    Values all = activation->call->arguments;
    int named = activation->prototype->parameter_count;
    return all.count > named ? (Values){all.items + named, all.count - named} : (Values){0};
}

static const Value *extended_constant(Activation *activation) {
    activation_require(activation, activation->position + 1 < activation->prototype->length);
    return activation_constant(
        activation, prototype_instruction(activation->prototype, activation->position + 1).ax);
}

/* What the instruction leaves in register A. */
static const Value *result_of(Activation *activation, Bytecode code) {
    Lowering *lowering = activation->lowering;
    switch (code.opcode) {
    case OP_MOVE: return passed_on(activation, code.b);
    case OP_LOADI: return value_integer(lowering, code.signed_bx);
    case OP_LOADF: return value_float(lowering, code.signed_bx);
    case OP_LOADK: return activation_constant(activation, code.bx);
    case OP_LOADKX: return extended_constant(activation);
    case OP_LOADFALSE:
    case OP_LOADTRUE: return value_boolean(lowering, code.opcode == OP_LOADTRUE);
    case OP_GETUPVAL: return upvalue(activation, code.b);
    case OP_GETTABUP ... OP_GETFIELD:
    case OP_SELF: return read_table(activation, code);
    case OP_ADDI ... OP_SHR: return arithmetic(activation, code);
    case OP_UNM ... OP_LEN: return unary(lowering, code.opcode, register_read(activation, code.b));
    default: lua_refuse(lowering, "%s", refusal_of(code.opcode));
    }
}

void instruction_lower(Activation *activation, Bytecode code) {
    switch (code.opcode) {
    case OP_LOADNIL:
        for (int slot = code.a; slot <= code.a + code.b; slot++)
            register_write(activation, slot, value_nil(activation->lowering));
        break;
    case OP_SETTABUP ... OP_SETFIELD: write_table(activation, code); break;
    case OP_CALL: lower_call(activation, code); break;
    case OP_VARARG:
        registers_write(activation, code.a, extra_arguments(activation), code.c - 1);
        break;
    case OP_MMBIN ... OP_MMBINK: /* numbers have no metamethods */
    case OP_CLOSE:
    case OP_VARARGPREP:
    case OP_EXTRAARG: break;
    default: register_write(activation, code.a, result_of(activation, code));
    }
}

IrInstr *instruction_condition(Activation *activation, Bytecode code) {
    Lowering *lowering = activation->lowering;
    if (code.opcode == OP_TEST || code.opcode == OP_TESTSET)
        return value_truth(lowering,
                           register_read(activation, code.opcode == OP_TEST ? code.a : code.b));
    const Value *x = register_read(activation, code.a);
    const Value *y = code.opcode <= OP_LE    ? register_read(activation, code.b)
                     : code.opcode == OP_EQK ? activation_constant(activation, code.b)
                                             : value_integer(lowering, code.signed_b);
    switch (code.opcode) {
    case OP_LT:
    case OP_LTI: return value_compare(lowering, ORDER_LESS, x, y);
    case OP_LE:
    case OP_LEI: return value_compare(lowering, ORDER_LESS_OR_EQUAL, x, y);
    case OP_GTI: return value_compare(lowering, ORDER_LESS, y, x);
    case OP_GEI: return value_compare(lowering, ORDER_LESS_OR_EQUAL, y, x);
    default: return value_compare(lowering, ORDER_EQUAL, x, y);
    }
}
