/* report.h: the words for a kernel's faults and output, which are the same on every device. */
#ifndef LUAGPU_BACKEND_REPORT_H
#define LUAGPU_BACKEND_REPORT_H

#include "ir/ir.h"

typedef struct {
    const IrInstr *site; /* a CHECK, or the access that was out of bounds */
    int64_t index; /* an access's index operand, extended to 64 bits; or a CHECK's second arg */
    uint64_t size; /* the bytes in the access's object, or a CHECK's third arg */
    uint32_t thread[3], block[3];
} Fault;

/* Sets `error` to an ERROR_FAULT, and returns false. */
bool report_fault(const IrKernel *kernel, const Fault *fault, Error *error);

/* The same for an access that races with an `earlier` one or, when that is NULL, that reads shared
 * memory which nothing has written. */
bool report_race(const IrKernel *kernel, const Fault *fault, const Fault *earlier, Error *error);

/* Writes what one thread's PRINT says, given its args' values, to stdout in one piece. */
void report_print(const IrKernel *kernel, const IrInstr *print, const IrScalar *values);

#endif
