/* function.c: follows a function's control flow, and inlines calls. */
#include "front/lua/activation.h"

#include <string.h>

enum { MAX_CALL_DEPTH = 100, FOR_REGISTERS = 4 };

void activation_require(Activation *activation, bool holds) {
    if (!holds)
        lua_refuse(activation->lowering, "this function's bytecode is damaged");
}

static const char *local_name(const Activation *activation, int slot) {
    const LocalName *local = prototype_local(activation->prototype, slot, activation->position);
    return local ? local->name : NULL;
}

const Value *register_read(Activation *activation, int slot) {
    activation_require(activation,
                       slot < activation->registers.count && activation->registers.items[slot]);
    if (activation->registers.items[slot]->kind == VALUE_MIXED)
        value_refuse_mixed(activation->lowering, activation->registers.items[slot],
                           local_name(activation, slot));
    return activation->registers.items[slot];
}

/* Gives a local's name to its instruction, for the sake of printed source. */
static void name_register(Activation *activation, int slot) {
    const Value *value = activation->registers.items[slot];
    IrInstr *scalar = value ? value->scalar : NULL;
    if (!scalar || !scalar->list || scalar->name)
        return;
    scalar->name = local_name(activation, slot);
    if (scalar->op == IR_GET)
        scalar->variable->name = scalar->name;
}

static void name_registers(Activation *activation) {
    for (int slot = 0; slot < activation->registers.count; slot++)
        name_register(activation, slot);
}

void register_write(Activation *activation, int slot, const Value *value) {
    activation_require(activation, slot < activation->registers.count);
    activation->registers.items[slot] = value;
    name_register(activation, slot);
}

void registers_write(Activation *activation, int first, Values values, int count) {
    Lowering *lowering = activation->lowering;
    if (count == ALL_RESULTS) {
        activation->open = values;
        activation->top = first;
        return;
    }
    for (int i = 0; i < count; i++)
        register_write(activation, first + i,
                       i < values.count ? values.items[i] : value_nil(lowering));
}

void registers_drop(Activation *activation, int first) {
    for (int slot = first; slot < activation->registers.count; slot++)
        activation->registers.items[slot] = NULL;
}

const Value *activation_constant(Activation *activation, int index) {
    Lowering *lowering = activation->lowering;
    activation_require(activation, (size_t)index < activation->prototype->constants.count);
    const LuaLiteral *literal = &activation->prototype->constants.items[index];
    switch (literal->kind) {
    case LITERAL_NIL: return value_nil(lowering);
    case LITERAL_BOOLEAN: return value_boolean(lowering, literal->value.bits);
    case LITERAL_INTEGER: return value_integer(lowering, literal->value.i64);
    case LITERAL_FLOAT: return value_float(lowering, literal->value.f64);
    default: return value_string(lowering, literal->text);
    }
}

typedef enum { MEMORY_CALL, MEMORY_LOOP, MEMORY_FOR, MEMORY_UNROLL } MemoryKind;

/* A place that is the same in every round, for the instruction being lowered. */
static void **site_memory(const Activation *activation, MemoryKind kind, const void *callee) {
    Lowering *lowering = activation->lowering;
    uintptr_t key[] = {(uintptr_t)activation->site, (uintptr_t)activation->position, kind,
                       (uintptr_t)callee};
    return map_place(lowering->arena, &lowering->sites, key, sizeof key);
}

static Junction *junction_at(Activation *activation, int position) {
    activation_require(activation, position >= 0 && position < activation->prototype->length);
    return &activation->junctions[position];
}

/* Makes the jump, and leaves it to the caller to end the path. */
static void jump(Activation *activation, int target) {
    Lowering *lowering = activation->lowering;
    Junction *junction = junction_at(activation, target);
    activation->awaited_junctions += target > activation->position && !junction->meeting.label;
    if (target > activation->position)
        meeting_jump(lowering, &junction->meeting, activation->registers);
    else if (junction->loop)
        loop_repeat(lowering, junction->loop, activation->registers);
    else
        lua_refuse(lowering, "a goto into the middle of a loop is not supported: use `while`");
}

static void jump_always(Activation *activation, int target) {
    jump(activation, target);
    activation->lowering->round.is_reachable = false;
}

static void jump_if(Activation *activation, IrInstr *condition, int target) {
    IrBuilder *b = &activation->lowering->b;
    if (ir_is_const(condition)) {
        if (condition->constant.bits)
            jump_always(activation, target);
        return;
    }
    IrInstr *branch = ir_begin_if(b, condition);
    jump(activation, target);
    ir_end(b, branch);
}

/* What a value is once it has been found true, or false. */
static const Value *after_test(Lowering *lowering, const Value *value, bool truth) {
    if (!value->present || (value->kind == VALUE_BOOLEAN && !truth))
        return value;
    Value *known = truth ? value_copy(lowering, value) : value_new(lowering, VALUE_NIL, NULL);
    known->present = NULL;
    known->tested = value;
    return known;
}

/* A test and the jump after it are lowered together. */
static void lower_branch(Activation *activation, Bytecode code) {
    Lowering *lowering = activation->lowering;
    IrInstr *condition = instruction_condition(activation, code);
    if (!code.k)
        condition = ir_op1(&lowering->b, IR_NOT, condition);
    junction_at(activation, ++activation->position);
    int target = activation->position + 1 +
                 prototype_instruction(activation->prototype, activation->position).jump;
    if (code.opcode != OP_TEST && code.opcode != OP_TESTSET) {
        jump_if(activation, condition, target);
        return;
    }
    bool copies = code.opcode == OP_TESTSET;
    const Value *tested = register_read(activation, copies ? code.b : code.a);
    activation_require(activation, code.a < activation->registers.count);
    const Value *before = activation->registers.items[code.a];
    register_write(activation, code.a, after_test(lowering, tested, code.k));
    jump_if(activation, condition, target);
    activation->registers.items[code.a] = copies ? before : after_test(lowering, tested, !code.k);
}

static const Value **for_control(Activation *activation, int first) {
    activation_require(activation, first + FOR_REGISTERS <= activation->registers.count);
    for (int slot = first; slot < first + FOR_REGISTERS - 1; slot++)
        register_read(activation, slot);
    return &activation->registers.items[first];
}

static void begin_turn(Activation *activation, const Value **control, int end) {
    jump_if(activation, counting_test(activation->lowering, control), end);
    control[FOR_REGISTERS - 1] = counting_variable(activation->lowering, control);
}

/* For printed source. The loop's variable comes into scope with its body. */
static void name_counter(Activation *activation, const Value **control, int variable) {
    const LocalName *local =
        prototype_local(activation->prototype, variable, activation->position + 1);
    IrInstr *counter = control[0]->scalar;
    if (local)
        counter->name = counter->variable->name =
            control[1]->counter_lags
                ? arena_format(activation->lowering->arena, "before_%s", local->name)
                : local->name;
}

static void begin_for(Activation *activation, Bytecode code) {
    Lowering *lowering = activation->lowering;
    const Value **control = for_control(activation, code.a);
    int end = activation->position + code.bx + 2;
    registers_drop(activation, code.a + FOR_REGISTERS - 1);
    jump_if(activation, counting_prepare(lowering, control), end);
    if (!lowering->round.is_reachable)
        return;
    void **wants_unrolling = site_memory(activation, MEMORY_UNROLL, NULL);
    bool *is_wanted = *wants_unrolling =
        *wants_unrolling ? *wants_unrolling : ARENA_NEW(lowering->arena, bool);
    if (!*is_wanted || !counting_is_short(control)) {
        activation->junctions[activation->position].for_loop =
            loop_enter(lowering, site_memory(activation, MEMORY_FOR, NULL), activation->registers);
        if (control[0]->scalar->op == IR_GET) {
            *(bool **)table_at(&lowering->round.counters, control[0]->scalar->id) = is_wanted;
            name_counter(activation, control, code.a + FOR_REGISTERS - 1);
        }
    }
    begin_turn(activation, control, end);
}

static void repeat_for(Activation *activation, Bytecode code) {
    Lowering *lowering = activation->lowering;
    int start = activation->position - code.bx, end = activation->position + 1;
    LoopHead *head = junction_at(activation, start)->for_loop;
    const Value **control = for_control(activation, code.a);
    registers_drop(activation, code.a + FOR_REGISTERS - 1);
    jump_if(activation, counting_step(lowering, control), end);
    if (!lowering->round.is_reachable)
        return;
    if (head) {
        loop_repeat(lowering, head, activation->registers);
        lowering->round.is_reachable = false;
        return;
    }
    activation_require(activation, counting_is_short(control));
    memset(&activation->junctions[start], 0, (size_t)(end - start) * sizeof(Junction));
    begin_turn(activation, control, end);
    if (lowering->round.is_reachable)
        activation->position = start;
}

static void give_back(Activation *activation, Values results) {
    Lowering *lowering = activation->lowering;
    if (!lowering->round.is_reachable)
        return;
    bool is_of_elements = lowering->program->options.is_of_elements;
    if (is_of_elements && !activation->caller) {
        element_check_result(lowering, results);
        results.count = 1;
    }
    if (activation->caller || is_of_elements)
        meeting_jump(lowering, &activation->returns, results);
    else if (results.count && results.items[0]->kind != VALUE_NIL)
        lua_refuse(lowering, "a kernel cannot return a value: store it in an array");
    else
        ir_return(&lowering->b);
    lowering->round.is_reachable = false;
}

static void lower_flow(Activation *activation, Bytecode code) {
    switch (code.opcode) {
    case OP_JMP: jump_always(activation, activation->position + 1 + code.jump); break;
    case OP_LFALSESKIP:
        register_write(activation, code.a, value_boolean(activation->lowering, false));
        jump_always(activation, activation->position + 2);
        break;
    case OP_EQ ... OP_TESTSET: lower_branch(activation, code); break;
    case OP_FORPREP: begin_for(activation, code); break;
    case OP_FORLOOP: repeat_for(activation, code); break;
    case OP_TAILCALL:
        give_back(activation, instruction_call(activation, code,
                                               (Call){.wanted = activation->call->wanted,
                                                      .is_open = activation->call->is_open}));
        break;
    case OP_RETURN: give_back(activation, instruction_operands(activation, code.a, code.b)); break;
    case OP_RETURN0: give_back(activation, values_new(activation->lowering, 0)); break;
    case OP_RETURN1: give_back(activation, instruction_operands(activation, code.a, 2)); break;
    default: instruction_lower(activation, code);
    }
}

/* Takes in the paths that lead to the next instruction. */
static void arrive(Activation *activation) {
    Lowering *lowering = activation->lowering;
    Junction *junction = &activation->junctions[activation->position];
    if (junction->meeting.edges.count) {
        activation->awaited_junctions--;
        if (lowering->round.is_reachable)
            meeting_jump(lowering, &junction->meeting, activation->registers);
        activation->registers = meeting_place(lowering, &junction->meeting);
        lowering->round.is_reachable = true;
    }
    if (!lowering->round.is_reachable)
        return;
    name_registers(activation);
    if (activation->prototype->starts_loop[activation->position]) {
        junction->loop =
            loop_enter(lowering, site_memory(activation, MEMORY_LOOP, NULL), activation->registers);
        name_registers(activation);
    }
}

static void follow(void *context) {
    Activation *activation = context;
    Lowering *lowering = activation->lowering;
    const Prototype *prototype = activation->prototype;
    for (; activation->position < prototype->length; activation->position++) {
        lowering->b.place =
            (SourcePlace){.file = &prototype->file, .line = prototype->lines[activation->position]};
        arrive(activation);
        if (lowering->round.is_reachable)
            lower_flow(activation, prototype_instruction(prototype, activation->position));
    }
    /* Lua's compiler never jumps between a test and its own jump, nor runs off the end. */
    if (!lowering->round.refusal)
        activation_require(activation,
                           !activation->awaited_junctions && !lowering->round.is_reachable);
}

/* A refusal may rest on a loop's wrong assumption, such as that a variable stays nil. So the other
 * paths are still followed, to find that out. */
static void follow_every_path(Activation *activation) {
    Lowering *lowering = activation->lowering;
    Round *round = &lowering->round;
    Error error;
    while (!arena_try(round->arena, follow, activation, &error)) {
        if (!round->is_refusing)
            arena_fail(round->arena, error.kind, "%s", error.message);
        if (!round->refusal)
            round->refusal = arena_copy(round->arena, &error, sizeof error);
        round->is_refusing = round->is_reachable = false;
        lowering->b = ir_builder_at_end(lowering->b.kernel, &lowering->b.kernel->body);
        activation->position++;
    }
}

static const void *closure_of(Values values, int position) {
    const Value *value = position < values.count ? values.items[position] : NULL;
    return value && value->kind == VALUE_FUNCTION ? value->input->closure : NULL;
}

/* A function that is given other functions each time, as `apply(f, x)` is, need not be recursing.
 */
static void refuse_recursion(Lowering *lowering, const LuaInput *function, Values arguments) {
    const Activation *innermost = lowering->round.activation;
    for (const Activation *outer = innermost; outer; outer = outer->caller) {
        bool repeats = outer->function->closure == function->closure;
        for (int i = 0; repeats && i < arguments.count; i++)
            repeats = closure_of(arguments, i) == closure_of(outer->call->arguments, i);
        if (repeats)
            lua_refuse(lowering,
                       "recursion is not supported, and '%.100s' calls itself: use a "
                       "loop, with a gpu.private array if it needs a stack",
                       function->name);
    }
    if (innermost && innermost->depth == MAX_CALL_DEPTH)
        lua_refuse(lowering, "calls are nested more than %d deep", MAX_CALL_DEPTH);
}

/* Pads the shorter lists of results with nil. */
static Values merge_results(Activation *activation) {
    Lowering *lowering = activation->lowering;
    int count = 0;
    LIST_EACH (edge, &activation->returns.edges)
        count = edge->values.count > count ? edge->values.count : count;
    LIST_EACH (edge, &activation->returns.edges) {
        Values padded = values_new(lowering, count);
        for (int i = 0; i < count; i++)
            padded.items[i] = i < edge->values.count ? edge->values.items[i] : value_nil(lowering);
        edge->values = padded;
    }
    return meeting_place(lowering, &activation->returns);
}

static void inline_call(Lowering *lowering, const LuaInput *function, Call *call) {
    Round *round = &lowering->round;
    refuse_recursion(lowering, function, call->arguments);
    const Prototype *prototype = input_prototype(lowering, function);
    Activation activation = {.lowering = lowering,
                             .caller = round->activation,
                             .function = function,
                             .prototype = prototype,
                             .call = call,
                             .registers = values_new(lowering, prototype->register_count),
                             .junctions =
                                 ARENA_ARRAY(round->arena, Junction, (size_t)prototype->length)};
    if (activation.caller) {
        void **site = site_memory(activation.caller, MEMORY_CALL, function->type.code);
        activation.site = *site = *site ? *site : ARENA_NEW(lowering->arena, char);
        activation.depth = activation.caller->depth + 1;
    }
    registers_write(&activation, 0, call->arguments, prototype->parameter_count);

    SourcePlace place = lowering->b.place;
    round->activation = &activation;
    follow_every_path(&activation);
    round->activation = activation.caller;
    lowering->b.place = place;
    round->is_reachable = activation.returns.edges.count > 0;
    if (round->is_reachable)
        call->results = merge_results(&activation);
}

static void call_builtin(Lowering *lowering, const LuaInput *function, Call *call) {
    /* Many hosts put a print of their own in place of Lua's. */
    bool is_print = !function->builtin && strcmp(function->name, "print") == 0;
    const Builtin *builtin = call->builtin =
        is_print ? &base_builtins[BASE_PRINT] : function->builtin;
    if (!builtin)
        lua_refuse(lowering,
                   "'%.100s' is a C function, and cannot run in a kernel: call it before the "
                   "launch, or use Lua functions and math.*",
                   function->name);
    if (lowering->program->options.is_of_elements && builtin_concerns_threads(builtin))
        lua_refuse(lowering, "%s has no meaning in a function of elements: use gpu.kernel",
                   builtin->name);
    int count = call->arguments.count;
    if (count < builtin->least || count > builtin->most)
        lua_refuse(lowering, "%s takes at %s %d argument%s, but got %d", builtin->name,
                   count < builtin->least ? "least" : "most",
                   count < builtin->least ? builtin->least : builtin->most,
                   (count < builtin->least ? builtin->least : builtin->most) == 1 ? "" : "s",
                   count);
    builtin->lower(lowering, call);
}

void value_call(Lowering *lowering, const Value *function, Call *call) {
    if (function->kind != VALUE_FUNCTION)
        lua_refuse(lowering, "attempt to call %s: %s", value_words(lowering, function),
                   function->kind == VALUE_OTHER
                       ? "a kernel calls plain Lua functions, not other kernels"
                       : "define the function before the launch");
    if (function->input->type.kind == INPUT_FUNCTION)
        inline_call(lowering, function->input, call);
    else
        call_builtin(lowering, function->input, call);
}
