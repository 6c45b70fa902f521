/* shadow.h: numbers the pieces of memory that a launch may race on, so that the sanitizer can keep
 * a cell for each. Objects that overlap share their cells. */
#ifndef LUAGPU_BACKEND_CPU_INTERPRETER_SHADOW_H
#define LUAGPU_BACKEND_CPU_INTERPRETER_SHADOW_H

#include "backend/cpu/interpreter/code.h"

typedef struct {
    bool has_cells;
    unsigned shift;    /* from bytes to cells */
    size_t first_cell; /* for the window's base */
} Shadow;

/* Fills in `shadows`, which go with code->windows, for those in one space. Returns how many cells
 * they need. The frame has begun the launch. */
size_t shadows_lay_out(Shadow *shadows, const Code *code, const Frame *frame, IrSpace space);

#endif
