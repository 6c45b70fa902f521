/* scripts.h: the parts that are written in Lua, which gpu.so carries inside it. */
#ifndef LUAGPU_BIND_SCRIPTS_H
#define LUAGPU_BIND_SCRIPTS_H

#include "bind/state.h"

/* Each is the file of that name in lua/gpu/. */
/* clang-format off */
#define SCRIPTS(X) \
    X(FORMAT, format) X(INFO, info) X(RANDOM, random) X(SORT, sort) \
    X(SWEEP, sweep) X(POINTS, points) X(BATCHES, batches) X(PROGRESS, progress) \
    X(RECORD, record) X(SHEET, sheet) X(ROWS, rows) X(TABULATE, tabulate) \
    X(BENCH, bench) X(PROFILE, profile) X(TIMING, timing) X(FAILURE, failure) \
    X(TUNE, tune) X(REFEREE, referee) X(TUNED, tuned) \
    X(PLOT, plot) X(IMSHOW, imshow) X(AXIS, axis) X(FIGURE, figure) \
    X(DRAW_PNG, draw_png) X(DRAW_TEXT, draw_text) \
    X(HELP, help) X(META, meta) X(META_KERNEL, meta_kernel)
/* clang-format on */

#define AS_ENUM(id, name) SCRIPT_##id,
typedef enum { SCRIPTS(AS_ENUM) } Script;
#undef AS_ENUM

/* Pushes what the script returns. It runs on first use, once in each state, and is given the
 * module and the private functions of lua/gpu/private.lua. */
void script_push(lua_State *L, Script script);

const char *script_text(Script script);

/* The private function `import`, which gives what the script of a name returns. */
int script_import(lua_State *L);

#endif
