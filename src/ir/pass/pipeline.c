/* The order of the passes. */
#include "ir/fold.h"
#include "ir/pass/pass.h"
#include "ir/passes.h"

/* Further rounds gain little, and a limit keeps compile time linear. */
enum { MAX_TIDY_ROUNDS = 6, MAX_PROMOTION_ROUNDS = 6 };

typedef struct {
    IrKernel *kernel;
    IrPass *pass;
    bool changed;
} PassRun;

static void run_in_scratch(Arena *scratch, void *context) {
    PassRun *job = context;
    job->changed = job->pass(job->kernel, scratch);
}

bool ir_run_pass(IrKernel *kernel, IrPass *pass) {
    PassRun job = {kernel, pass, false};
    arena_with_scratch(kernel->arena, run_in_scratch, &job);
    return job.changed;
}

static void forward_and_sweep(IrKernel *kernel) {
    ir_run_pass(kernel, pass_forward);
    ir_run_pass(kernel, pass_sweep);
}

void ir_tidy(IrKernel *kernel) {
    forward_and_sweep(kernel);
    for (int round = 0; round < MAX_TIDY_ROUNDS; round++) {
        /* Ranges are read from the form that pass_forward leaves, so they come first. */
        bool changed = ir_run_pass(kernel, pass_narrow);
        changed |= ir_run_pass(kernel, pass_hoist);
        changed |= ir_run_pass(kernel, pass_branches);
        if (!changed)
            break;
        forward_and_sweep(kernel);
    }
    ir_verify(kernel);
}

static void add_division_checks(IrKernel *kernel) {
    IR_WALK (instr, &kernel->body) {
        if (!ir_op_divides(instr->op))
            continue;
        IrBuilder b = ir_builder_before(kernel, instr);
        IrInstr *nonzero = ir_op2(&b, IR_NE, instr->args[1], ir_int(&b, instr->type, 0));
        ir_check(&b, nonzero, (IrCheck){.kind = IR_FAULT_DIVISION});
    }
}

/* pass_forward drops a check that holds. */
static void disarm_checks(IrKernel *kernel) {
    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    IR_WALK (instr, &kernel->body)
        if (instr->op == IR_CHECK)
            instr->args[0] = ir_int(&b, IR_BOOL, true);
}

static void note_access(const IrInstr *instr) {
    IrObject *object = instr->access.object;
    unsigned size = (unsigned)dtype_info[instr->access.dtype].size;
    object->is_read |= instr->op != IR_STORE;
    object->is_written |= instr->op != IR_LOAD;
    object->has_atomics |= instr->op == IR_ATOMIC;
    object->is_watched |= instr->op == IR_ATOMIC || instr->access.is_volatile;
    if (object->alignment < size)
        object->alignment = size;
}

static void survey_instructions(IrKernel *kernel) {
    IR_WALK (instr, &kernel->body) {
        for (uint32_t i = 0; i < instr->arg_count; i++)
            if (instr->args[i]->op == IR_THREAD_ID || instr->args[i]->op == IR_BLOCK_ID)
                kernel->uses_axis[instr->args[i]->axis] = true;
        kernel->uses_block |= ir_is_barrier(instr) || ir_op_has(instr->op, IR_WARP);
        kernel->prints |= instr->op == IR_PRINT;
        if (ir_op_has(instr->op, IR_ACCESS))
            note_access(instr);
    }
}

static void survey_objects(IrKernel *kernel) {
    uint64_t private_bytes = 0;
    LIST_EACH (entry, &kernel->objects) {
        const IrObject *object = *entry;
        if (!object->alignment || object->space == IR_SPACE_GLOBAL)
            continue;
        if (object->space == IR_SPACE_SHARED) {
            kernel->uses_block = true;
            kernel->shared_bytes += object->binding < 0 ? object->size : 0;
            continue;
        }
        private_bytes += object->size;
        if (private_bytes > IR_MAX_PRIVATE_BYTES)
            source_fail(kernel->arena, object->place,
                        "a thread's local arrays need %llu bytes, and the limit is %d",
                        (unsigned long long)private_bytes, IR_MAX_PRIVATE_BYTES);
    }
}

void ir_optimize(IrKernel *kernel) {
    ir_run_pass(kernel, pass_structure);
    ir_verify(kernel);
    if (kernel->checked)
        add_division_checks(kernel);
    ir_run_pass(kernel, pass_branches);

    /* Promoting a pointer may show that what it points to can be promoted too. */
    ir_run_pass(kernel, pass_promote);
    forward_and_sweep(kernel);
    for (int round = 1; round < MAX_PROMOTION_ROUNDS && ir_run_pass(kernel, pass_promote); round++)
        forward_and_sweep(kernel);

    ir_run_pass(kernel, pass_resolve_pointers);
    ir_run_pass(kernel, pass_check_masks);
    if (!kernel->checked)
        disarm_checks(kernel);
    /* A clamp by `if` becomes a minimum, before narrowing takes its test apart. */
    if (kernel->is_lua && ir_run_pass(kernel, pass_branches))
        forward_and_sweep(kernel);
    ir_tidy(kernel);
    survey_instructions(kernel);
    survey_objects(kernel);
}
