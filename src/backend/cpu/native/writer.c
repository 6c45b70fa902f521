#include "backend/cpu/native/writer.h"

#include <stdio.h>
#include <string.h>

static void add_for_vector(Text *text, const char *line, unsigned vector) {
    for (const char *mark; (mark = strchr(line, '$')); line = mark + 1) {
        text_add_chars(text, line, (size_t)(mark - line));
        text_add_chars(text, &"0123456789"[vector], 1);
    }
    text_add(text, line);
}

static void write_lines(Writer *writer, unsigned count, const char *format, va_list arguments) {
    Text line = {.arena = writer->source->arena};
    text_format_list(&line, format, arguments);
    text_add(&line, "\n");
    for (unsigned vector = 0; vector < count; vector++)
        add_for_vector(&writer->source->body, text_string(&line), vector);
}

void write_line(Writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_lines(writer, 1, format, arguments);
    va_end(arguments);
}

void write_each(Writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_lines(writer, writer->vectors, format, arguments);
    va_end(arguments);
}

static void add_combined(Text *out, const char *function, const char *text, unsigned first,
                         unsigned count) {
    if (count == 1) {
        add_for_vector(out, text, first);
        return;
    }
    text_format(out, "%s(", function);
    add_combined(out, function, text, first, count / 2);
    text_add(out, ", ");
    add_combined(out, function, text, first + count / 2, count - count / 2);
    text_add(out, ")");
}

const char *combined(Writer *writer, const char *function, const char *text) {
    Text out = {.arena = writer->source->arena};
    add_combined(&out, function, text, 0, writer->vectors);
    return text_string(&out);
}

const char *for_first_vector(Writer *writer, const char *text) {
    Text out = {.arena = writer->source->arena};
    add_for_vector(&out, text, 0);
    return text_string(&out);
}

const char *vocabulary(Writer *writer, const char *name) {
    return writer->lanes == 1 ? FORMAT(writer, "s_%s", name) : name;
}

const char *prelude_type(IrType type) {
    static const char *const names[IR_TYPE_COUNT] = {
        [IR_BOOL] = "BOOL", [IR_I32] = "I32", [IR_I64] = "I64", [IR_F32] = "F32", [IR_F64] = "F64"};
    return names[type];
}

const char *lane_of_vector(Writer *writer) {
    return writer->lanes == 1 ? writer->lane : FORMAT(writer, "(%s + $ * LANES)", writer->lane);
}

const char *mask_at(Writer *writer, unsigned level) {
    return FORMAT(writer, "m%s_%u_$", writer->scope, level);
}

const char *any_of(Writer *writer, const char *mask) {
    return FORMAT(writer, "%s(%s)", vocabulary(writer, "any"), combined(writer, "OR_BOOL", mask));
}

const char *bits_of_chunk(Writer *writer, const char *mask) {
    return combined(writer, "s_OR_BOOL",
                    FORMAT(writer, "%s(%s) << $ * LANES", vocabulary(writer, "bits"), mask));
}

const char *variable_of(Writer *writer, const Register *reg) {
    return reg->varies ? FORMAT(writer, "v%s_%u_$", writer->scope, reg->id)
                       : FORMAT(writer, "r%u", reg->id);
}

const char *slot_of(Writer *writer, const Register *reg) {
    return FORMAT(writer, "f + %u", writer->source->code->register_offsets[reg->id]);
}

const char *scalar_of(Writer *writer, const Register *reg) {
    if (!reg)
        return "0";
    if (!reg->leaf || !ir_is_const(reg->leaf))
        return variable_of(writer, reg);
    const char *bits = FORMAT(writer, "0x%llxU%s", (unsigned long long)reg->leaf->constant.bits,
                              ir_type_is_wide(reg->type) ? "L" : "");
    if (!ir_type_is_float(reg->type))
        return bits;
    return FORMAT(writer, reg->type == IR_F32 ? "s_BITS_F32_I32(%s)" : "s_BITS_F64_I64(%s)", bits);
}

static const char *loaded(Writer *writer, const Register *reg) {
    return FORMAT(writer, "%s%s(%s, %s)", vocabulary(writer, "load_"), prelude_type(reg->type),
                  slot_of(writer, reg), lane_of_vector(writer));
}

const char *vector_of(Writer *writer, const Register *reg) {
    if (!reg->varies)
        return FORMAT(writer, "%s%s(%s)", vocabulary(writer, "splat_"), prelude_type(reg->type),
                      scalar_of(writer, reg));
    return writer->is_local[reg->id] ? variable_of(writer, reg) : loaded(writer, reg);
}

void write_spill(Writer *writer, const Register *reg) {
    if (!reg || reg->stage != STAGE_BATCH || reg->leaf)
        return;
    if (!reg->varies)
        write_line(writer, "*(s_%s *)(%s) = %s;", prelude_type(reg->type), slot_of(writer, reg),
                   variable_of(writer, reg));
    else if (writer->is_local[reg->id])
        write_each(writer, "%s%s(%s, %s, %s);", vocabulary(writer, "store_"),
                   prelude_type(reg->type), slot_of(writer, reg), lane_of_vector(writer),
                   variable_of(writer, reg));
}

void write_reload(Writer *writer, const Register *reg) {
    if (!reg)
        return;
    if (!reg->varies)
        write_line(writer, "%s = *(s_%s *)(%s);", variable_of(writer, reg), prelude_type(reg->type),
                   slot_of(writer, reg));
    else if (writer->is_local[reg->id])
        write_each(writer, "%s = %s;", variable_of(writer, reg), loaded(writer, reg));
}

void write_interpreted(Writer *writer, const Step *step) {
    Text moment = {.arena = writer->source->arena};
    LIST_EACH (loop, &writer->loops)
        text_format(&moment, "%u, n%u, ", (*loop)->position, (*loop)->position);
    const char *lanes = "0, 0";
    if (writer->has_chunks)
        lanes = FORMAT(writer, "%s, %s", writer->lane,
                       bits_of_chunk(writer, mask_at(writer, writer->level)));
    write_line(writer, "{");
    LIST_EACH (arg, &step->args)
        write_spill(writer, *arg);
    write_line(writer, "if (!call->interpret(call, %zu, %s, (const uint64_t[]){%s%u}, %zu))",
               writer->source->code->op_at[step->position], lanes, text_string(&moment),
               step->position, 2 * writer->loops.count + 1);
    write_line(writer, "goto abandon%s;", writer->scope);
    write_reload(writer, step->result);
    write_line(writer, "}");
}

void write_fault(Writer *writer, const Step *step, const char *fails) {
    write_line(writer, "if (UNLIKELY(%s)) {", fails);
    write_interpreted(writer, step);
    write_line(writer, "__builtin_unreachable(); }");
}
