/* Prints a kernel as text. */
#include "ir/ir.h"

typedef struct {
    Text *text;
    uint32_t *numbers; /* by id, counting in the order of appearance */
    uint32_t *variable_numbers;
    uint32_t count;
} Dumper;

static uint32_t number_in(Dumper *dumper, uint32_t *numbers, uint32_t id) {
    if (!numbers[id])
        numbers[id] = ++dumper->count;
    return numbers[id];
}

static void dump_object(Dumper *dumper, const IrObject *object) {
    text_format(dumper->text, "%s@%u", object->name ? object->name : "", object->id);
}

static void dump_constant(Text *text, const IrInstr *value) {
    if (value->type == IR_F32)
        text_format(text, "%.9g", (double)value->constant.f32);
    else if (value->type == IR_F64)
        text_format(text, "%.17g", value->constant.f64);
    else
        text_format(text, "%lld", (long long)ir_const_value(value));
}

static void dump_value(Dumper *dumper, const IrInstr *value) {
    const char *name = ir_op_info[value->op].name;
    if (!ir_op_has(value->op, IR_LEAF)) {
        text_format(dumper->text, "%%%u", number_in(dumper, dumper->numbers, value->id));
    } else if (value->op == IR_CONST) {
        dump_constant(dumper->text, value);
    } else if (value->op == IR_PARAMETER) {
        text_format(dumper->text, "%s.%u", name, value->slot);
    } else if (value->op == IR_LANE) {
        text_add(dumper->text, name);
    } else if (value->op == IR_ADDRESS || value->op == IR_BASE) {
        text_format(dumper->text, "%s.", name);
        dump_object(dumper, value->object);
    } else {
        text_format(dumper->text, "%s.%c", name, "xyz"[value->axis]);
    }
}

static void dump_access(Dumper *dumper, const IrInstr *instr) {
    const IrAccess *access = &instr->access;
    Text *text = dumper->text;
    if (instr->op == IR_ATOMIC)
        text_format(text, " %s", ir_atomic_names[access->atomic]);
    text_format(text, "%s%s %s ", access->is_volatile ? " volatile" : "",
                access->in_bounds ? " proved" : "", dtype_info[access->dtype].name);
    if (access->object)
        dump_object(dumper, access->object);
    text_add(text, access->is_unsigned ? "[unsigned " : "[");
    dump_value(dumper, instr->args[0]);
    if (access->scale > 1)
        text_format(text, " * %u + %u", access->scale, access->displacement);
    text_add(text, "]");
}

static void dump_details(Dumper *dumper, const IrInstr *instr) {
    if (instr->op == IR_GET || instr->op == IR_SET) {
        const IrVariable *variable = instr->variable;
        text_format(dumper->text, " %s$%u", variable->name ? variable->name : "",
                    number_in(dumper, dumper->variable_numbers, variable->id));
    } else if (instr->op == IR_BREAK || instr->op == IR_GOTO) {
        text_add(dumper->text, " ");
        dump_value(dumper, instr->target);
    } else if (instr->op == IR_ADVANCE) {
        text_format(dumper->text, " by %llu", (unsigned long long)instr->stride);
    } else if (ir_op_has(instr->op, IR_ACCESS)) {
        dump_access(dumper, instr);
    }
}

static void dump_list(Dumper *dumper, const IrList *list, int indent) {
    Text *text = dumper->text;
    IR_EACH (instr, list) {
        text_format(text, "%*s", indent, "");
        if (instr->type != IR_VOID) {
            dump_value(dumper, instr);
            text_format(text, ": %s = ", ir_type_names[instr->type]);
        } else if (instr->op == IR_BLOCK || instr->op == IR_LOOP || instr->op == IR_LABEL) {
            dump_value(dumper, instr);
            text_add(text, ": ");
        }
        text_add(text, ir_op_info[instr->op].name);
        dump_details(dumper, instr);
        for (uint32_t i = ir_op_has(instr->op, IR_ACCESS); i < instr->arg_count; i++) {
            text_add(text, i ? ", " : " ");
            dump_value(dumper, instr->args[i]);
        }
        text_add(text, "\n");
        if (!ir_op_has(instr->op, IR_NESTS))
            continue;
        dump_list(dumper, &instr->body, indent + 2);
        if (instr->otherwise.first) {
            text_format(text, "%*selse\n", indent, "");
            dump_list(dumper, &instr->otherwise, indent + 2);
        }
        text_format(text, "%*send\n", indent, "");
    }
}

void ir_dump(const IrKernel *kernel, Text *text) {
    static const char *const space_names[] = {"global", "shared", "private"};
    Dumper dumper = {text, ARENA_ARRAY(text->arena, uint32_t, kernel->instr_count),
                     ARENA_ARRAY(text->arena, uint32_t, kernel->variable_count), 0};
    text_format(text, "kernel %s\n", kernel->name);
    LIST_EACH (entry, &kernel->objects) {
        const IrObject *object = *entry;
        if (!object->alignment)
            continue;
        text_format(text, "  %s ", space_names[object->space]);
        dump_object(&dumper, object);
        if (object->binding >= 0)
            text_format(text, ": binding %d\n", object->binding);
        else
            text_format(text, ": %llu bytes\n", (unsigned long long)object->size);
    }
    dump_list(&dumper, &kernel->body, 2);
    text_add(text, "end\n");
}
