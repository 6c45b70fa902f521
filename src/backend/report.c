#include "backend/report.h"

#include "ir/saturate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *object_name(const IrObject *object) {
    return object && object->name ? object->name : "(unnamed)";
}

/* A Lua kernel's subscript that came from a float may have been cut short. */
static const char *unless_exact(const IrKernel *kernel, const IrInstr *operand, int64_t index) {
    bool is_far = index >= IR_SATURATED || index <= -IR_SATURATED;
    return kernel->is_lua && operand->type == IR_I32 && is_far ? " or beyond" : "";
}

static const char *verb_of(const IrInstr *access) {
    return access->op == IR_LOAD ? "read" : access->op == IR_STORE ? "write" : "atomic write";
}

static uint64_t element_size_of(const IrObject *object) {
    return object->element_size ? object->element_size : 1;
}

/* As the source counts elements. */
static int64_t index_of(const IrKernel *kernel, const Fault *fault) {
    const IrAccess *access = &fault->site->access;
    uint64_t element_size = element_size_of(access->object);
    __int128 byte = ((__int128)fault->index * access->scale + access->displacement) *
                    dtype_info[access->dtype].size;
    return (int64_t)(byte / element_size - (byte % element_size < 0) + kernel->is_lua);
}

static void describe_access(const IrKernel *kernel, const Fault *fault, Error *error) {
    const IrObject *object = fault->site->access.object;
    uint64_t length = fault->size / element_size_of(object);
    error_set(error, ERROR_FAULT,
              "out of bounds %s at index %" PRId64 "%s of '%.200s', which has %" PRIu64
              " element%s",
              verb_of(fault->site), index_of(kernel, fault),
              unless_exact(kernel, fault->site->args[0], index_of(kernel, fault)),
              object_name(object), length, length == 1 ? "" : "s");
    if (object->binding >= 0 && object->binding == kernel->signature.dynamic_shared)
        error_set(error, ERROR_FAULT, "%s (the launch's `shared` gives its size in bytes)",
                  error->message);
}

static void describe_subscript(const IrKernel *kernel, const Fault *fault, Error *error) {
    const IrCheck *check = &fault->site->check;
    uint64_t index = fault->site->args[1]->type == IR_I32 ? (uint64_t)(int32_t)fault->index
                                                          : (uint64_t)fault->index;
    error_set(error, ERROR_FAULT,
              "out of bounds access at index %" PRId64 "%s of '%.200s', which has %" PRIu64
              " element%s",
              (int64_t)(index + 1), unless_exact(kernel, fault->site->args[1], (int64_t)index),
              check->text, fault->size, fault->size == 1 ? "" : "s");
    if (check->axis)
        error_set(error, ERROR_FAULT, "%s along axis %d", error->message, check->axis);
}

static void describe_check(const IrCheck *check, Error *error) {
    static const char *const words[] = {
        [IR_FAULT_BOUNDS] = "out of bounds access",
        [IR_FAULT_POINTER] = "out of bounds access through a null or stray pointer",
        [IR_FAULT_ALIGNMENT] = "misaligned access",
        [IR_FAULT_DIVISION] = "integer division by zero",
        [IR_FAULT_ASSERT] = "assertion failed",
        [IR_FAULT_BARRIER] = "a barrier was reached by only some of the block's threads",
        [IR_FAULT_MASK] =
            "the mask names threads in the other arm of a branch: make one call outside the branch",
        [IR_FAULT_STALL] = "the loop waits for another thread, which cannot run meanwhile here",
        [IR_FAULT_LUA] = "error",
    };
    error_set(error, ERROR_FAULT, "%s", words[check->kind]);
    if (check->object)
        error_set(error, ERROR_FAULT, "%s to '%.200s'", error->message, object_name(check->object));
    if (check->text)
        error_set(error, ERROR_FAULT, "%s: %.500s", error->message, check->text);
}

static bool blame_thread(const IrKernel *kernel, const Fault *fault, Error *error) {
    uint32_t thread[3], block[3];
    for (int axis = 0; axis < 3; axis++) {
        thread[axis] = fault->thread[axis] + kernel->is_lua;
        block[axis] = fault->block[axis] + kernel->is_lua;
    }
    error_set(error, ERROR_FAULT,
              "%s, in kernel '%.200s', thread (%u, %u, %u) of block (%u, %u, %u)", error->message,
              kernel->name, thread[0], thread[1], thread[2], block[0], block[1], block[2]);
    SourcePlace place = fault->site->place;
    return source_error(error, ERROR_FAULT, place.file ? place : kernel->place, error->message);
}

bool report_fault(const IrKernel *kernel, const Fault *fault, Error *error) {
    const IrInstr *site = fault->site;
    if (ir_op_has(site->op, IR_ACCESS))
        describe_access(kernel, fault, error);
    else if (site->op == IR_CHECK && site->check.kind == IR_FAULT_SUBSCRIPT)
        describe_subscript(kernel, fault, error);
    else
        describe_check(site->op == IR_CHECK ? &site->check : &(IrCheck){.kind = IR_FAULT_BARRIER},
                       error);
    return blame_thread(kernel, fault, error);
}

bool report_race(const IrKernel *kernel, const Fault *fault, const Fault *earlier, Error *error) {
    const IrObject *object = fault->site->access.object;
    error_set(error, ERROR_FAULT, "%s memory: %s at index %" PRId64 " of '%.200s'",
              !earlier                           ? "use of unwritten shared"
              : object->space == IR_SPACE_SHARED ? "data race in shared"
                                                 : "data race in global",
              verb_of(fault->site), index_of(kernel, fault), object_name(object));
    blame_thread(kernel, fault, error);
    if (!earlier)
        return false;
    Error other;
    error_set(&other, ERROR_FAULT, "with no barrier between, it meets this %s of '%.200s'",
              verb_of(earlier->site), object_name(earlier->site->access.object));
    blame_thread(kernel, earlier, &other);
    return error_set(error, ERROR_FAULT, "%s\n%s", error->message, other.message);
}

typedef struct {
    const IrKernel *kernel;
    const IrInstr *print;
    const IrScalar *values;
    Text text;
} Printer;

/* The host has only the text that a variable started with, so that is what %s shows. */
static const char *string_at(Printer *printer, uint64_t pointer) {
    if (!pointer)
        return "(null)";
    uint64_t id = (pointer >> IR_OFFSET_BITS) - 1;
    uint64_t offset = pointer & ((UINT64_C(1) << IR_OFFSET_BITS) - 1);
    const IrGlobal *global = NULL;
    LIST_EACH (object, &printer->kernel->objects)
        if ((*object)->id == id)
            global = (*object)->global;
    if (!global || !global->initial || offset >= global->size)
        return "(not a constant string)";
    const char *start = (const char *)global->initial + offset;
    return arena_string(printer->text.arena, start, strnlen(start, global->size - offset));
}

static double as_double(IrType type, IrScalar value) {
    if (ir_type_is_float(type))
        return type == IR_F32 ? value.f32 : value.f64;
    return type == IR_I64 ? (double)value.i64 : value.i32;
}

/* Extends the low bits of an integer, as many as its type and `shorts` h modifiers leave. */
static long long as_integer(IrType type, IrScalar value, size_t shorts, bool is_signed) {
    if (ir_type_is_float(type)) {
        value = ir_evaluate(IR_F64_TO_I64, IR_F64, (IrScalar[3]){{.f64 = as_double(type, value)}});
        type = IR_I64;
    }
    int unused = shorts > 1 ? 56 : shorts ? 48 : type == IR_I64 ? 0 : 32;
    uint64_t high = value.bits << unused;
    return is_signed ? (int64_t)high >> unused : (long long)(high >> unused);
}

/* `flags` is the conversion from its % up to its length modifiers. */
static void add_value(Printer *printer, const char *flags, size_t shorts, char letter,
                      uint32_t argument) {
    Text *text = &printer->text;
    IrType type = printer->print->args[argument]->type;
    IrScalar value = printer->values[argument];
    bool is_integer = strchr("diouxX", letter);
    const char *format = arena_format(text->arena, "%s%s%c", flags, is_integer ? "ll" : "", letter);
    if (is_integer)
        text_format(text, format, as_integer(type, value, shorts, strchr("di", letter)));
    else if (letter == 'c')
        text_format(text, format, (int)as_integer(type, value, 2, false));
    else if (letter == 's')
        text_format(text, format, string_at(printer, value.bits));
    else if (letter == 'p')
        text_format(text, "0x%" PRIx64, value.bits);
    else
        text_format(text, format, as_double(type, value));
}

static void add_lua_value(Text *text, IrType type, IrScalar value, bool is_integer) {
    if (type == IR_BOOL) {
        text_add(text, value.u32 ? "true" : "false");
    } else if (!ir_type_is_float(type) || (is_integer && fabs(as_double(type, value)) < 0x1p63)) {
        text_format(text, "%lld", as_integer(type, value, 0, true));
    } else {
        const char *digits = arena_format(text->arena, "%.14g", as_double(type, value));
        text_format(text, "%s%s", digits, digits[strspn(digits, "-0123456789")] ? "" : ".0");
    }
}

static void compose_lua_output(Printer *printer) {
    bool is_nil = false;
    uint32_t argument = 0;
    for (const char *next = printer->print->print.format; *next; next++) {
        if (*next != '%' || *++next == '%') {
            text_add_chars(&printer->text, next, 1);
            continue;
        }
        IrScalar value = printer->values[argument];
        IrType type = printer->print->args[argument++]->type;
        if (is_nil)
            text_add(&printer->text, "nil");
        else if (*next != '?')
            add_lua_value(&printer->text, type, value, *next == 'I');
        is_nil = *next == '?' && !value.u32;
    }
}

static void compose_c_output(Printer *printer) {
    Text *text = &printer->text;
    uint32_t argument = 0;
    const char *rest = printer->print->print.format;
    for (const char *start; (start = strchr(rest, '%'));) {
        text_add_chars(text, rest, (size_t)(start - rest));
        size_t flags_length = 1 + strspn(start + 1, "-+ #.0123456789");
        size_t shorts = strspn(start + flags_length, "h");
        const char *letter = start + flags_length + shorts;
        if (*letter && strchr("diouxXcspfFeEgGaA", *letter) &&
            argument < printer->print->arg_count) {
            add_value(printer, arena_string(text->arena, start, flags_length), shorts, *letter,
                      argument++);
            rest = letter + 1;
        } else {
            text_add(text, "%");
            rest = start + (start[1] == '%' ? 2 : 1);
        }
    }
    text_add(text, rest);
}

static void write_output(void *context) {
    Printer *printer = context;
    (printer->kernel->is_lua ? compose_lua_output : compose_c_output)(printer);
    fwrite(text_string(&printer->text), 1, printer->text.length, stdout);
}

void report_print(const IrKernel *kernel, const IrInstr *print, const IrScalar *values) {
    Arena arena = {0};
    Error error;
    Printer printer = {kernel, print, values, {.arena = &arena}};
    if (!arena_try(&arena, write_output, &printer, &error))
        fprintf(stderr, "kernel '%s' lost a line of output: %s\n", kernel->name, error.message);
    arena_free(&arena);
}
