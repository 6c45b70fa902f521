/* listen.c: reads back the faults and output that kernels left in a queue's buffers. */
#include "backend/offload/queue.h"
#include "backend/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void queue_add_reporter(Queue *main, Reporter *reporter, const EmitResult *printed) {
    *reporter = (Reporter){main->reporters, &main->reporters, ++main->last_ticket, printed, 0};
    if (main->reporters)
        main->reporters->link = &reporter->next;
    main->reporters = reporter;
}

void queue_expect_report(Queue *queue, Reporter *reporter) {
    queue->expects_report = true;
    if (queue == queue->main)
        reporter->unheard_in = queue->round;
}

void queue_keep_error(Queue *queue, const Error *error) {
    if (!queue->has_fault)
        queue->fault = *error;
    queue->has_fault = true;
}

/* NULL when there is no such site, as after an unchecked kernel has written over the buffers. */
static const IrInstr *find_site(const Queue *queue, uint32_t ticket, uint32_t site,
                                const IrKernel **kernel) {
    for (const Reporter *reporter = queue->main->reporters; reporter; reporter = reporter->next) {
        const EmitResult *printed = reporter->printed;
        if (reporter->ticket == ticket && site >= 1 && site <= printed->sites.count) {
            *kernel = printed->kernel;
            return printed->sites.items[site - 1];
        }
    }
    return NULL;
}

static void write_records(const Queue *queue, const IrScalar *words, size_t count) {
    for (size_t at = 0; at < count;) {
        const IrKernel *kernel;
        const IrInstr *print = find_site(queue, words[at].bits >> 32, words[at].u32, &kernel);
        if (!print || print->op != IR_PRINT || print->arg_count >= count - at)
            return;
        report_print(kernel, print, &words[at + 1]);
        at += 1 + print->arg_count;
    }
}

static bool write_output(Queue *queue, uint32_t asked_for, Error *error) {
    size_t count = asked_for < EMIT_OUTPUT_WORDS ? asked_for : EMIT_OUTPUT_WORDS;
    IrScalar *words = malloc(count * sizeof *words);
    if (!words)
        return error_no_memory(error);
    Binding from = {queue->output, 0, count * sizeof *words};
    bool arrived = queue->driver->download(queue->stream, words, from, true, error);
    if (arrived)
        write_records(queue, words, count);
    free(words);
    if (arrived && asked_for > count) {
        fflush(stdout);
        fprintf(stderr,
                "gpu: some kernel output was lost: a device holds %zu MiB of it between waits\n",
                EMIT_OUTPUT_WORDS * sizeof *words >> 20);
    }
    return arrived;
}

static void keep_fault(Queue *queue, const EmitReport *report) {
    const IrKernel *kernel;
    Fault fault = {.site = find_site(queue, report->ticket, report->site, &kernel),
                   .index = (int64_t)report->index,
                   .size = report->size};
    memcpy(fault.thread, report->thread, sizeof fault.thread);
    memcpy(fault.block, report->block, sizeof fault.block);
    if (fault.site && fault.site->op != IR_PRINT)
        report_fault(kernel, &fault, &queue->fault);
    else
        error_set(&queue->fault, ERROR_FAULT, "a kernel faulted, and the record of it is damaged");
    queue->has_fault = true;
}

bool queue_read_report(Queue *queue, Error *error) {
    const Driver *driver = queue->driver;
    if (!queue->expects_report)
        return driver->finish(queue->stream, error);
    EmitReport report;
    Binding buffer = {queue->report, 0, sizeof report};
    if (!driver->download(queue->stream, &report, buffer, true, error))
        return false;
    if (report.output_words && !write_output(queue, report.output_words, error))
        return false;
    if ((report.claimed || report.output_words) &&
        !driver->fill(queue->stream, buffer, "", 1, error))
        return false;
    if (report.claimed && !queue->has_fault)
        keep_fault(queue, &report);
    queue->expects_report = false;
    queue->round++;
    return true;
}

void queue_forget(Queue *main, Reporter *reporter) {
    if (!reporter->link)
        return;
    Error error;
    if (reporter->unheard_in == main->round && accelerator_is_usable(main->device, NULL) &&
        !queue_read_report(main, &error))
        queue_keep_error(main, &error);
    *reporter->link = reporter->next;
    if (reporter->next)
        reporter->next->link = reporter->link;
}
