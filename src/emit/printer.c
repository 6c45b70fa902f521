#include "emit/printer.h"

#include <string.h>

enum { MAX_NAME_LENGTH = 32 };

void print_line(Printer *p, const char *format, ...) {
    text_format(&p->body, "%*s", 4 * p->indent, "");
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&p->body, format, arguments);
    va_end(arguments);
    text_add(&p->body, "\n");
}

static bool is_between(char c, char low, char high) {
    return c >= low && c <= high;
}

/* Lower case with a number at the end, which no keyword, macro or name of our own has. */
const char *unique_name(Printer *p, const char *hint) {
    char stem[MAX_NAME_LENGTH + 1] = "t";
    size_t length = 0;
    for (; hint && *hint && length < MAX_NAME_LENGTH; hint++) {
        if (is_between(*hint, 'A', 'Z'))
            stem[length++] = (char)(*hint - 'A' + 'a');
        else if (is_between(*hint, 'a', 'z') || (length && is_between(*hint, '0', '9')))
            stem[length++] = *hint;
        else if (length && stem[length - 1] != '_')
            stem[length++] = '_';
    }
    if (length && stem[length - 1] == '_')
        stem[length - 1] = '\0';
    void **place = map_place(p->arena, &p->name_counts, stem, strlen(stem));
    if (!*place)
        *place = ARENA_NEW(p->arena, unsigned);
    unsigned *count = *place;
    return arena_format(p->arena, "%s_%u", stem, ++*count);
}

const char **known_name(Printer *p, const char *description) {
    void **place = map_place(p->arena, &p->known, description, strlen(description));
    if (!*place)
        *place = ARENA_NEW(p->arena, const char *);
    return *place;
}

bool is_first_use(Printer *p, const char *description) {
    const char **name = known_name(p, description);
    bool is_first = !*name;
    *name = description;
    return is_first;
}

const char *dtype_name(Printer *p, Dtype dtype) {
    p->uses_double |= dtype == DTYPE_F64;
    return dtype_info[dtype].name;
}

Dtype value_dtype(IrType type) {
    switch (type) {
    case IR_I64: return DTYPE_U64;
    case IR_F32: return DTYPE_F32;
    case IR_F64: return DTYPE_F64;
    default: return DTYPE_U32;
    }
}

const char *type_name(Printer *p, IrType type) {
    return type == IR_BOOL ? "bool" : dtype_name(p, value_dtype(type));
}

static const char *add_parameter(Printer *p, Parameter parameter, const char *hint) {
    const EmitArgument *argument = &parameter.argument;
    const char **name =
        known_name(p, arena_format(p->arena, "parameter %d %u", argument->kind, argument->index));
    if (!*name) {
        parameter.name = *name = unique_name(p, hint);
        LIST_PUSH(p->arena, &p->parameters, parameter);
    }
    return *name;
}

const char *value_parameter(Printer *p, EmitArgumentKind kind, uint32_t index, IrType type,
                            const char *hint) {
    EmitArgument argument = {.kind = kind, .index = index, .size = ir_type_is_wide(type) ? 8 : 4};
    return add_parameter(p, (Parameter){.argument = argument, .type = type}, hint);
}

const char *pointer_parameter(Printer *p, EmitArgumentKind kind, uint32_t index, IrSpace space,
                              Dtype dtype, const char *hint) {
    Parameter parameter = {
        .argument = {.kind = kind, .index = index, .size = sizeof(void *)},
        .points_to =
            arena_format(p->arena, "%s%s", p->dialect->pointer[space], dtype_name(p, dtype)),
    };
    return add_parameter(p, parameter, hint);
}

const char *variable_name(Printer *p, const IrVariable *variable) {
    const char **name = &p->variables[variable->id];
    if (!*name) {
        *name = unique_name(p, variable->name ? variable->name : "v");
        text_format(&p->prologue, "    %s %s = 0;\n", type_name(p, variable->type), *name);
    }
    return *name;
}

const char *declare_value(Printer *p, IrType type, const char *hint, const char *value) {
    const char *name = unique_name(p, hint);
    if (p->is_flat) { /* C++ lets no goto pass a declaration with a value */
        text_format(&p->prologue, "    %s %s;\n", type_name(p, type), name);
        print_line(p, "%s = %s;", name, value);
    } else {
        print_line(p, "%s %s = %s;", type_name(p, type), name, value);
    }
    return name;
}
