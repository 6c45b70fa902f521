/* evaluate.c: running code at compile time.
 *
 * Expressions go through the same lowering as at run time, and the IR's builder folds them, so a
 * constant means just what it would mean there. Memory and control flow are played out here. */
#include "front/c/lower/lowering.h"

#include <string.h>

enum { MAX_EVALUATION_STEPS = 1000000, MAX_OBJECT_BYTES = 1 << 16 };

typedef struct {
    const char *bytes; /* NULL for zeros */
    char *own;         /* the same, if they may be changed */
    bool is_unknown;
} Contents;

struct Evaluation {
    Map *variables;           /* of the innermost call: from Variable * to its address */
    Map contents;             /* by IrObject * */
    LIST(IrInstr *) pointers; /* memory holds a pointer as its place here, from 1 */
    bool has_called; /* otherwise it is no longer than its source, and its steps are free */
};

/* How a statement ends. */
typedef struct {
    const Statement *jump; /* a BREAK, CONTINUE or RETURN; or NULL */
    Value result;
} Outcome;

void evaluation_stop(Lowering *lowering) {
    arena_fail(lowering->arena, ERROR_SOURCE, "this is not a constant");
}

static Contents *contents_of(Lowering *lowering, IrObject *object) {
    void **contents =
        map_place(lowering->arena, &lowering->evaluation->contents, &object, sizeof(IrObject *));
    if (!*contents)
        *contents = ARENA_NEW(lowering->arena, Contents);
    return *contents;
}

/* Finds the `size` bytes that a pointer points to, and sets `*offset` to where they start. */
static Contents *find_bytes(Lowering *lowering, const IrInstr *pointer, uint64_t size,
                            uint64_t *offset) {
    for (*offset = 0; pointer->op == IR_ADVANCE && ir_is_const(pointer->args[1]);
         pointer = pointer->args[0])
        *offset += pointer->args[1]->constant.bits * pointer->stride;
    if (pointer->op != IR_ADDRESS || size > pointer->object->size ||
        *offset > pointer->object->size - size)
        evaluation_stop(lowering);
    Contents *contents = contents_of(lowering, pointer->object);
    if (contents->is_unknown)
        evaluation_stop(lowering);
    if (!contents->bytes && !pointer->object->read_only) {
        if (pointer->object->size > MAX_OBJECT_BYTES)
            evaluation_stop(lowering);
        contents->bytes = contents->own = arena_allocate(lowering->arena, pointer->object->size, 1);
    }
    return contents;
}

IrInstr *evaluate_load(Lowering *lowering, Dtype dtype, const IrInstr *pointer) {
    uint64_t offset;
    const Contents *contents = find_bytes(lowering, pointer, dtype_info[dtype].size, &offset);
    IrScalar value = contents->bytes ? dtype_read(dtype, contents->bytes + offset) : (IrScalar){0};
    if (dtype != DTYPE_POINTER || !value.bits)
        return ir_const(&lowering->builder, dtype_info[dtype].value, value);
    if (value.bits > lowering->evaluation->pointers.count)
        evaluation_stop(lowering);
    return lowering->evaluation->pointers.items[value.bits - 1];
}

void evaluate_store(Lowering *lowering, Dtype dtype, const IrInstr *pointer, IrInstr *value) {
    uint64_t offset;
    const Contents *contents = find_bytes(lowering, pointer, dtype_info[dtype].size, &offset);
    if (!contents->own || (dtype != DTYPE_POINTER && !ir_is_const(value)))
        evaluation_stop(lowering);
    IrScalar scalar = value->constant;
    if (!ir_is_const(value)) {
        LIST_PUSH(lowering->arena, &lowering->evaluation->pointers, value);
        scalar.bits = lowering->evaluation->pointers.count;
    }
    memcpy(contents->own + offset, &scalar, dtype_info[dtype].size);
}

static void **address_of(Lowering *lowering, const Variable *variable) {
    return map_place(lowering->arena, lowering->evaluation->variables, &variable,
                     sizeof(Variable *));
}

static void evaluate_definition(Lowering *lowering, const Variable *variable) {
    *address_of(lowering, variable) = lower_temporary(lowering, variable->type);
}

IrInstr *evaluate_address(Lowering *lowering, const Variable *variable) {
    IrInstr *address = *address_of(lowering, variable);
    if (address)
        return address;
    address = *address_of(lowering, variable) = lower_temporary(lowering, variable->type);
    if (variable->constant) {
        lower_initialize(lowering, address, variable->constant);
    } else {
        address->object->read_only = true;
        *contents_of(lowering, address->object) =
            (Contents){variable->initial, NULL, !variable->is_known};
    }
    contents_of(lowering, address->object)->own = NULL;
    return address;
}

static bool holds(Lowering *lowering, const Expr *condition) {
    const IrInstr *value = lower_scalar(lowering, condition);
    if (!ir_is_const(value))
        evaluation_stop(lowering);
    return value->constant.bits;
}

static Outcome run(Lowering *lowering, Statement *statement);

static Outcome run_chain(Lowering *lowering, Statement *statement) {
    Outcome outcome = {0};
    for (; statement && !outcome.jump; statement = statement->next)
        outcome = run(lowering, statement);
    return outcome;
}

static bool is_aimed_at(Outcome outcome, StatementKind kind, const Statement *target) {
    return outcome.jump && outcome.jump->kind == kind && outcome.jump->target == target;
}

static Outcome run_loop(Lowering *lowering, Statement *loop) {
    for (bool is_first = true;
         !loop->expr || (is_first && loop->tests_last) || holds(lowering, loop->expr);
         is_first = false) {
        Outcome outcome = run(lowering, loop->body);
        if (outcome.jump && !is_aimed_at(outcome, STATEMENT_CONTINUE, loop))
            return outcome;
        if (loop->step)
            lower_value(lowering, loop->step);
    }
    return (Outcome){0};
}

static Outcome run_switch(Lowering *lowering, const Statement *selection) {
    const IrInstr *value = lower_scalar(lowering, selection->expr);
    if (!ir_is_const(value))
        evaluation_stop(lowering);
    const Label *label = selection->label;
    LIST_EACH (option, &selection->cases)
        label = option->value->constant.bits == value->constant.bits ? option->label : label;
    if (!label)
        return (Outcome){0};
    for (Statement *statement = selection->body->body; statement;
         statement = statement->next, lowering->steps++)
        if (statement->kind == STATEMENT_LABEL && statement->label == label)
            return run_chain(lowering, statement);
    evaluation_stop(lowering);
}

static Outcome run(Lowering *lowering, Statement *statement) {
    Outcome outcome = {0};
    lower_enter(lowering, statement->place);
    if (lowering->steps > MAX_EVALUATION_STEPS)
        evaluation_stop(lowering);
    switch (statement->kind) {
    case STATEMENT_BLOCK: outcome = run_chain(lowering, statement->body); break;
    case STATEMENT_LOOP: outcome = run_loop(lowering, statement); break;
    case STATEMENT_SWITCH: outcome = run_switch(lowering, statement); break;
    case STATEMENT_LABEL: break;
    case STATEMENT_GOTO: evaluation_stop(lowering);
    case STATEMENT_EXPRESSION: lower_value(lowering, statement->expr); break;
    case STATEMENT_DECLARE:
        evaluate_definition(lowering, statement->variable);
        if (statement->expr)
            lower_initialize(lowering, evaluate_address(lowering, statement->variable),
                             statement->expr);
        break;
    case STATEMENT_IF: {
        Statement *taken =
            holds(lowering, statement->expr) ? statement->body : statement->otherwise;
        outcome = taken ? run(lowering, taken) : outcome;
        break;
    }
    default:
        outcome =
            (Outcome){statement, statement->expr ? lower_value(lowering, statement->expr) : NULL};
    }
    lower_leave(lowering);
    return is_aimed_at(outcome, STATEMENT_BREAK, statement) ? (Outcome){0} : outcome;
}

void evaluate_statement(Lowering *lowering, Statement *statement) {
    if (run(lowering, statement).jump)
        evaluation_stop(lowering);
}

Value evaluate_call(Lowering *lowering, const Function *function, const Value *arguments) {
    Map variables = {0}, *callers = lowering->evaluation->variables;
    lowering->evaluation->variables = &variables;
    lowering->evaluation->has_called = true;
    for (size_t i = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        evaluate_definition(lowering, parameter);
        lower_store(
            lowering,
            (Location){.pointer = evaluate_address(lowering, parameter), .type = parameter->type},
            arguments[i]);
    }
    Outcome outcome = run(lowering, function->body);
    const Type *type = function->type->element;
    if (!outcome.result && type->kind != TYPE_VOID)
        evaluation_stop(lowering);
    lowering->evaluation->variables = callers;
    if (!type_is_aggregate(type))
        return outcome.result;
    IrInstr *copy = lower_temporary(lowering, type);
    lower_store(lowering, (Location){.pointer = copy, .type = type}, outcome.result);
    return value_of(lowering, copy);
}

typedef struct {
    Lowering lowering;
    const Expr *expr;
    IrScalar *lanes;
    const void *bytes;
} Job;

static void evaluate(Arena *arena, void *context) {
    Job *job = context;
    Lowering *lowering = &job->lowering;
    IrKernel *folder = ir_kernel_create(arena, "constants", job->expr->place);
    lowering->arena = arena;
    lowering->builder = ir_builder_at_end(folder, &folder->body);
    const Type *type = job->expr->type;
    if (type_is_aggregate(type)) {
        IrInstr *object = lower_temporary(lowering, type);
        lower_initialize(lowering, object, job->expr);
        const Contents *contents = find_bytes(lowering, object, type_size(type), &(uint64_t){0});
        job->bytes = arena_copy(lowering->output->scratch, contents->bytes, type_size(type));
        return;
    }
    Value value = lower_value(lowering, job->expr);
    for (unsigned i = 0; i < type_lanes(type); i++) {
        if (!ir_is_const(value[i]))
            evaluation_stop(lowering);
        job->lanes[i] = value[i]->constant;
    }
}

/* A table may have a great many values, so none keeps the memory that it was worked out in. */
static void evaluate_in_scratch(void *context) {
    Job *job = context;
    arena_with_scratch(job->lowering.output->scratch, evaluate, job);
}

/* All of a source's evaluations share one limit, so that many long ones cannot add up. */
static bool try_to_evaluate(Output *output, Job *job) {

    Evaluation evaluation = {.variables = &(Map){0}};
    job->lowering = (Lowering){.output = output,

                               .evaluation = &evaluation,
                               .steps = output->evaluation_steps};

    bool is_known = arena_try(output->scratch, evaluate_in_scratch, job, &output->error);
    size_t steps = job->lowering.steps;
    if (evaluation.has_called)
        output->evaluation_steps =
            steps < MAX_EVALUATION_STEPS ? steps : MAX_EVALUATION_STEPS - 100;
    return is_known;
}

bool lower_constant(Output *output, const Expr *expr, IrScalar lanes[MAX_LANES]) {
    if (expr->kind == EXPR_CONSTANT) {
        lanes[0] = expr->constant;
        return true;
    }
    return expr->is_constant && !type_is_aggregate(expr->type) && expr->type->kind != TYPE_VOID &&
           try_to_evaluate(output, &(Job){.expr = expr, .lanes = lanes});
}

/* A null pointer is the only one that means the same outside the evaluation. */
static bool has_pointer(const Type *type, const char *bytes) {
    if (!(type_dtypes(type) & 1U << DTYPE_POINTER))
        return false;
    if (!type_is_aggregate(type))
        return dtype_read(DTYPE_U64, bytes).bits != 0;
    for (uint64_t i = 0; i < (type->record ? type->record->members.count : type->count); i++) {
        const Member *member = type->record ? &type->record->members.items[i] : NULL;
        if (member ? has_pointer(member->type, bytes + member->offset)
                   : has_pointer(type->element, bytes + i * type_size(type->element)))
            return true;
    }
    return false;
}

const void *lower_constant_object(Output *output, const Expr *expr) {
    Job job = {.expr = expr};
    if (!try_to_evaluate(output, &job))
        return NULL;
    return !has_pointer(expr->type, job.bytes) ? job.bytes : NULL;
}
