/* emit.c: readies a kernel for a dialect, prints its body, and puts the rest around that. */
#include "emit/printer.h"
#include "ir/passes.h"
#include "ir/warps.h"

/* Each parameter is counted as this many bytes, which covers any padding. */
enum { PARAMETER_BYTES = 8 };

/* The bytes of parameters that every device of each kind takes. */
enum { CUDA_ARGUMENT_BYTES = 4096, OPENCL_ARGUMENT_BYTES = 1024 };

static void name_scalars(Printer *p, const IrParameter *parameter, const char *outer) {
    const char *name = parameter->name ? parameter->name : outer;
    if (parameter->name && outer)
        name = arena_format(p->arena, "%s_%s", outer, name);
    if (parameter->kind == IR_PARAMETER_SCALAR)
        p->scalar_names[parameter->slot] = name;
    LIST_EACH (member, &parameter->members)
        name_scalars(p, member, name);
}

typedef LIST(const IrInstr *) Instrs;

/* Drops the checks that cannot fail, and returns the arithmetic that cannot overflow. */
static Instrs take_facts(IrKernel *kernel, const bool *facts) {
    Instrs exact = {0};
    for (IrInstr *instr = kernel->body.first, *next; instr && facts; instr = next) {
        next = ir_walk_next(instr, &kernel->body);
        if (!*facts++)
            continue;
        if (instr->op == IR_CHECK)
            ir_remove(instr);
        else if (ir_op_has(instr->op, IR_ACCESS))
            instr->access.in_bounds = true;
        else
            LIST_PUSH(kernel->arena, &exact, instr);
    }
    return exact;
}

static void prepare(Printer *p, const bool *facts) {
    IrKernel *kernel = p->kernel;
    Instrs exact = take_facts(kernel, facts);
    bool is_straight = p->target->needs_straight_barriers;
    bool is_in_step = !(p->variant & EMIT_CLIPPED) && ir_keep_warps_in_step(kernel);
    if (kernel->checked && p->target->runs_threads_in_turn)
        ir_run_pass(kernel, ir_limit_waits);
    if (!p->dialect->warp_sync)
        ir_emulate_warps(kernel);
    IR_WALK (instr, &kernel->body)
        kernel->converges_warps |= ir_op_has(instr->op, IR_WARP);
    /* Once the kernel is rewritten, arithmetic may run where it did not before. */
    bool is_rewritten =
        (kernel->uses_block || is_in_step) && (is_straight || !p->dialect->warp_sync);
    if (is_straight)
        ir_straighten_barriers(kernel);
    else
        is_rewritten |= ir_converge_barriers(kernel, p->dialect->returned_threads_arrive);
    if (kernel->checked)
        p->containment = contain_faults(kernel, is_straight);
    p->plans = plan_kernel(kernel);
    p->cannot_overflow = ARENA_ARRAY(p->arena, bool, kernel->instr_count);
    LIST_EACH (instr, &exact)
        p->cannot_overflow[(*instr)->id] = !is_rewritten;
    p->values = ARENA_ARRAY(p->arena, const char *, kernel->instr_count);
    p->variables = ARENA_ARRAY(p->arena, const char *, kernel->variable_count);
    p->catches = ARENA_ARRAY(p->arena, bool, kernel->instr_count);
    LIST_EACH (block, &p->containment.catches)
        p->catches[(*block)->id] = true;
    p->scalar_names = ARENA_ARRAY(p->arena, const char *, kernel->signature.scalar_count);
    LIST_EACH (parameter, &kernel->signature.parameters)
        name_scalars(p, parameter, NULL);
}

static void print_clipping(Printer *p) {
    static const char *const names[] = {"extent_x", "extent_y", "extent_z"};
    IrType type = p->kernel->max_extent ? IR_I32 : IR_I64;
    for (uint32_t axis = 0; axis < (p->variant & EMIT_ALL_CLIPPED ? 3 : 1); axis++) {
        const char *block = tight(p, position_text(p, IR_BLOCK_ID, axis));
        print_line(p, "if ((%s)%s * %s + %s >= %s) return;", type_name(p, type), block,
                   position_text(p, IR_BLOCK_DIM, axis), position_text(p, IR_THREAD_ID, axis),
                   value_parameter(p, ARGUMENT_EXTENT, axis, type, names[axis]));
    }
}

static void print_body(Printer *p) {
    p->indent = 1;
    if (p->variant & EMIT_CLIPPED)
        print_clipping(p);
    if (!p->kernel->checked) {
        print_statements(p, &p->kernel->body);
        return;
    }
    /* The braces let a fault's goto pass the declarations. */
    print_line(p, "{");
    p->indent++;
    print_statements(p, &p->kernel->body);
    p->indent--;
    print_line(p, "}");
    if (p->fault_label) {
        print_line(p, "%s:", p->fault_label);
        print_fault_record(p);
    }
}

static _Noreturn void fail_unsupported(const Printer *p, const char *need) {
    source_fail(p->arena, p->kernel->place, "kernel '%s' %s", p->kernel->name, need);
}

/* When the parameters are too many, all but the pointers come from memory instead. Returns their
 * declarations. */
static const char *spill_parameters(Printer *p) {
    Text text = {.arena = p->arena};
    uint64_t room = p->target->max_argument_bytes / PARAMETER_BYTES;
    if (p->parameters.count <= room)
        return "";
    const char *spill =
        pointer_parameter(p, ARGUMENT_SPILL, 0, IR_SPACE_GLOBAL, DTYPE_U64, "arguments");
    size_t spilled = 0;
    LIST_EACH (parameter, &p->parameters) {
        if (parameter->points_to)
            continue;
        parameter->argument.spilled = true;
        const char *type = type_name(p, parameter->type);
        text_format(&text, "    %s %s = *(%s%s *)(%s + %zu);\n", type, parameter->name,
                    p->dialect->pointer[IR_SPACE_GLOBAL], type, spill, spilled++);
    }
    if (p->parameters.count - spilled > room)
        fail_unsupported(p, "uses more arrays than this device can pass to one kernel");
    return text_string(&text);
}

static const char *parameter_list(Printer *p) {
    Text text = {.arena = p->arena};
    LIST_EACH (parameter, &p->parameters) {
        LIST_PUSH(p->arena, &p->result.arguments, parameter->argument);
        if (parameter->argument.spilled)
            continue;
        text_add(&text, text.length ? ",\n        " : "\n        ");
        if (parameter->points_to)
            text_format(&text, "%s *%s", parameter->points_to, parameter->name);
        else
            text_format(&text, "%s %s", type_name(p, parameter->type), parameter->name);
    }
    return text.length ? text_string(&text) : "void";
}

static void add_extension(const Printer *p, Text *text, const char *name) {
    if (p->target->language == LANGUAGE_OPENCL)
        text_format(text, "#pragma OPENCL EXTENSION %s : enable\n", name);
}

static void add_extensions(const Printer *p, Text *text) {
    if (p->uses_double && !p->target->has_double)
        fail_unsupported(p, "uses double precision (cl_khr_fp64), which this device lacks; "
                            "run it on cpu, or keep to f32: in C with literals such as 1.0f, and "
                            "in Lua with the option float = \"f32\"");
    if (p->uses_wide_atomics && !p->target->has_wide_atomics)
        fail_unsupported(
            p, "uses 64-bit atomics (cl_khr_int64_base_atomics), which this device lacks");
    if (p->uses_double)
        add_extension(p, text, "cl_khr_fp64");
    if (p->uses_wide_atomics)
        add_extension(p, text, "cl_khr_int64_base_atomics");
    if (p->uses_extended_atomics)
        add_extension(p, text, "cl_khr_int64_extended_atomics");
}

/* Any memory may be read as any type, and two arrays may be the same one. */
static void add_types(const Printer *p, Text *text) {
    const char *const integers[] = {"char", "short", "int", p->dialect->long_type};
    text_add(text, "#define MAY_ALIAS __attribute__((may_alias))\n");
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        text_format(text, "typedef signed %s MAY_ALIAS i%d;\ntypedef unsigned %s MAY_ALIAS u%d;\n",
                    integers[i], 8 << i, integers[i], 8 << i);
    text_add(text, "typedef float MAY_ALIAS f32;\n");
    text_add(text, p->uses_double ? "typedef double MAY_ALIAS f64;\n\n" : "\n");
}

EmitResult emit_kernel(Arena *arena, const IrKernel *kernel, const EmitTarget *target,
                       unsigned variant, const bool *facts) {
    Printer printer = {
        .arena = arena,
        .kernel = ir_kernel_clone(arena, kernel),
        .target = target,
        .dialect = &dialects[target->language],
        .variant = variant,
        .functions.arena = arena,
        .prologue.arena = arena,
        .body.arena = arena,
    };
    Printer *p = &printer;
    prepare(p, facts);
    p->result.kernel = p->kernel;
    p->result.entry = unique_name(p, kernel->name);
    declare_objects(p);
    print_body(p);
    const char *spilled = spill_parameters(p);
    const char *parameters = parameter_list(p);

    Text text = {.arena = arena};
    if (!kernel->fast_math)
        text_add(&text, p->dialect->no_contraction);
    add_extensions(p, &text);
    add_types(p, &text);
    text_format(&text, "%s%s void %s%s(%s) {\n%s%s%s}\n", text_string(&p->functions),
                p->dialect->kernel, variant & EMIT_ANY_BLOCK ? p->dialect->any_block : "",
                p->result.entry, parameters, spilled, text_string(&p->prologue),
                text_string(&p->body));
    p->result.text = text_string(&text);
    return p->result;
}

const char *emit_source(Arena *arena, const IrKernel *kernel, Language language) {
    EmitTarget target = {
        .language = language,
        .max_argument_bytes =
            language == LANGUAGE_CUDA ? CUDA_ARGUMENT_BYTES : OPENCL_ARGUMENT_BYTES,
        .has_double = true,
        .has_wide_atomics = true,
        .has_all_wide_atomics = true,
    };
    return emit_kernel(arena, kernel, &target, 0, NULL).text;
}
