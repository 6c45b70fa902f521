/* reporting.c: the code by which a kernel tells the host of faults and output. */
#include "emit/printer.h"

#define WORD(field) (offsetof(EmitReport, field) / sizeof(uint32_t))
#define WIDE_WORD(field) (offsetof(EmitReport, field) / sizeof(uint64_t))

static const char *report_parameter(Printer *p) {
    return pointer_parameter(p, ARGUMENT_REPORT, 0, IR_SPACE_GLOBAL, DTYPE_U32, "report");
}

static const char *ticket_parameter(Printer *p) {
    return value_parameter(p, ARGUMENT_TICKET, 0, IR_I32, "ticket");
}

static size_t add_site(Printer *p, const IrInstr *site) {
    LIST_PUSH(p->arena, &p->result.sites, site);
    return p->result.sites.count;
}

static void define_fault_support(Printer *p) {
    if (!is_first_use(p, "record_fault"))
        return;
    const Dialect *dialect = p->dialect;
    const char *global = dialect->pointer[IR_SPACE_GLOBAL];
    Text *text = &p->functions;
    text_format(text,
                "#define FAULT(site, index, size, label) \\\n"
                "    { %s = site; fault_index = index; fault_size = size; goto label; }\n\n",
                variable_name(p, p->containment.fault));
    text_add(&p->prologue, "    u64 fault_index = 0, fault_size = 0;\n");

    text_format(text,
                "%s void record_fault(%su32 *report, u32 ticket, u32 site, u64 index, u64 size,\n"
                "        u32 block_x, u32 block_y, u32 block_z) {\n"
                "    if (%s(&report[%zu], 1u) == 0) {\n"
                "        report[%zu] = ticket;\n"
                "        report[%zu] = site;\n",
                dialect->function, global, dialect->atomics[IR_ATOMIC_EXCHANGE][0], WORD(claimed),
                WORD(ticket), WORD(site));
    for (size_t axis = 0; axis < 3; axis++)
        text_format(text, "        report[%zu] = %s;\n        report[%zu] = block_%c;\n",
                    WORD(thread) + axis, dialect->thread_id[axis], WORD(block) + axis, "xyz"[axis]);
    text_format(text,
                "        ((%su64 *)report)[%zu] = index;\n"
                "        ((%su64 *)report)[%zu] = size;\n"
                "    }\n"
                "    %s;\n"
                "    %s(&report[%zu], ticket);\n"
                "}\n\n",
                global, WIDE_WORD(index), global, WIDE_WORD(size), dialect->fence,
                dialect->atomics[IR_ATOMIC_EXCHANGE][0], WORD(stopped));
}

void print_fault_if(Printer *p, const char *condition, const IrInstr *site, const char *index,
                    const char *size) {
    define_fault_support(p);
    if (!p->fault_label)
        p->fault_label = unique_name(p, "faulted");
    print_line(p, "if (%s) FAULT(%zu, %s, %s, %s)", condition, add_site(p, site),
               index ? index : "0", size ? size : "0", p->fault_label);
}

/* The fault that set `stopped` has claimed the report, so this one is never recorded. */
void print_poll(Printer *p, const IrInstr *site) {
    const char *report = report_parameter(p);
    const char *stopped = arena_format(p->arena, "((volatile %su32 *)%s)[%zu] == %s",
                                       p->dialect->pointer[IR_SPACE_GLOBAL], report, WORD(stopped),
                                       ticket_parameter(p));
    print_fault_if(p, stopped, site, NULL, NULL);
}

void print_fault_record(Printer *p) {
    const char *fault = variable_name(p, p->containment.fault);
    const char *report = report_parameter(p), *ticket = ticket_parameter(p), *block[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        block[axis] = position_text(p, IR_BLOCK_ID, axis);
    print_line(p, "if (%s) record_fault(%s, %s, %s, fault_index, fault_size,", fault, report,
               ticket, fault);
    print_line(p, "        %s, %s, %s);", block[0], block[1], block[2]);
}

/* Looking before adding keeps the count from wrapping, however much is lost. */
static void define_output_support(Printer *p) {
    if (!is_first_use(p, "reserve_output"))
        return;
    const char *global = p->dialect->pointer[IR_SPACE_GLOBAL];
    text_format(&p->functions,
                "%s %su64 *reserve_output(%su32 *report, %su64 *output, u32 words) {\n"
                "    const u32 capacity = %d;\n"
                "    if (((volatile %su32 *)report)[%zu] > capacity) return 0;\n"
                "    u32 start = %s(&report[%zu], words);\n"
                "    if (start + words <= capacity) return output + start;\n"
                "    if (start <= capacity) output[start] = 0;\n"
                "    return 0;\n"
                "}\n\n",
                p->dialect->function, global, global, global, EMIT_OUTPUT_WORDS, global,
                WORD(output_words), p->dialect->atomics[IR_ATOMIC_ADD][0], WORD(output_words));
    text_format(&p->prologue, "    %su64 *record;\n", global);
}

void print_output(Printer *p, const IrInstr *print) {
    define_output_support(p);
    const char *report = report_parameter(p);
    print_line(p, "record = reserve_output(%s, %s, %u);", report,
               pointer_parameter(p, ARGUMENT_OUTPUT, 0, IR_SPACE_GLOBAL, DTYPE_U64, "output"),
               print->arg_count + 1);
    print_line(p, "if (record) {");
    print_line(p, "    record[0] = (u64)%s << 32 | %zu;", ticket_parameter(p), add_site(p, print));
    for (uint32_t i = 0; i < print->arg_count; i++)
        print_line(p, "    record[%u] = %s;", i + 1,
                   to_bits(p, print->args[i]->type, value_text(p, print->args[i])));
    print_line(p, "}");
}
