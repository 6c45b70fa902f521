#include "backend/offload/as_written.h"

#include "ir/passes.h"

#include <string.h>

/* The driver would keep its own copy of each variable, which is right only while nobody can have
 * changed ours. */
static bool uses_changing_variable(const IrKernel *kernel, bool constants_change) {
    LIST_EACH (object, &kernel->objects) {
        const IrGlobal *global = (*object)->global;
        if (global && (*object)->alignment && (constants_change || !(*object)->read_only))
            return true;
    }
    return false;
}

static bool has_pointer_member(const IrParameter *group) {
    LIST_EACH (member, &group->members)
        if (member->kind == IR_PARAMETER_ARRAY || has_pointer_member(member))
            return true;
    return false;
}

static bool suits_opencl(const ProgramSource *source) {
    LIST_EACH (parameter, &source->kernel->signature.parameters)
        if (has_pointer_member(parameter))
            return false;
    /* Options are one string, and drivers disagree on how to quote within it. */
    const char *const special = " \t\r\n\v\f\"'\\";
    const SourceUnit *unit = source->as_written;
    LIST_EACH (folder, &unit->include_folders)
        if (strpbrk(*folder, special))
            return false;
    return !unit->folder || !strpbrk(unit->folder, special);
}

static bool stays_on_its_line(const char *text) {
    return !strpbrk(text, "\r\n\\") && !strstr(text, "/*") && !strstr(text, "?\?/");
}

static bool can_run(Arena *arena, const ProgramSource *source) {
    bool is_cuda = source->module->language == LANGUAGE_CUDA;
    LIST_EACH (define, &source->as_written->defines)
        if (!stays_on_its_line(define->name) || !stays_on_its_line(define->value))
            return false;
    /* A driver's own printf has its own formats, and its own place in the order of output. */
    return !source->kernel->prints && !uses_changing_variable(source->kernel, false) &&
           (is_cuda || suits_opencl(source)) &&
           !ir_converge_barriers(ir_kernel_clone(arena, source->kernel), is_cuda);
}

static const char *text_with_defines(Arena *arena, const SourceUnit *unit) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t skipped = sizeof byte_order_mark - 1;
    if (unit->file.length < skipped || memcmp(unit->file.text, byte_order_mark, skipped) != 0)
        skipped = 0;
    Text text = {.arena = arena};
    LIST_EACH (define, &unit->defines)
        text_format(&text, "#define %s %s\n", define->name, define->value);
    text_add(&text, "#line 1\n");
    text_add_chars(&text, unit->file.text + skipped, unit->file.length - skipped);
    return text_string(&text);
}

bool as_written_build(Arena *arena, const ProgramSource *source, Build *build) {
    if (!can_run(arena, source))
        return false;
    const SourceUnit *unit = source->as_written;
    LIST(const char *) folders = {0};
    if (unit->folder)
        LIST_PUSH(arena, &folders, *unit->folder ? unit->folder : ".");
    LIST_EACH (folder, &unit->include_folders)
        LIST_PUSH(arena, &folders, **folder ? *folder : ".");
    *build = (Build){
        .text = text_with_defines(arena, unit),
        .entry = source->kernel->name,
        .as_written = true,
        .fast_math = source->kernel->fast_math,
        .include_folders = folders.items,
        .include_count = folders.count,
    };
    return true;
}

bool as_written_takes(const ProgramSource *source, const Launch *launch) {
    if (launch->variables_shown && uses_changing_variable(source->kernel, true))
        return false;
    if (source->module->language == LANGUAGE_CUDA || !launch->bindings)
        return true;
    LIST_EACH (parameter, &source->kernel->signature.parameters)
        if (parameter->kind == IR_PARAMETER_ARRAY && launch->bindings[parameter->slot].offset)
            return false;
    return true;
}
