/* make.h: the calls that make a new array. All of them take the same options. */
#ifndef LUAGPU_BIND_MAKE_H
#define LUAGPU_BIND_MAKE_H

#include "bind/handles.h"

void make_open(lua_State *L);

typedef struct {
    Dtype dtype;
    Device *device; /* NULL unless given */
    Shape shape;
    int64_t seed;
    bool has_dtype, has_shape, has_seed;
} Options;

Options check_options(lua_State *L, int index, Dtype usual_dtype);
Device *chosen_device(lua_State *L, const Options *options);

/* Gives the new array atop the stack the shape that the options ask for, and returns it to Lua. */
int finish_making(lua_State *L, Array *array, const Options *options);

double check_finite(lua_State *L, int index, const char *what);

/* The methods a:clone([options]), a:astype(dtype or options) and a:to(device[, options]). */
int make_clone(lua_State *L);
int make_astype(lua_State *L);
int make_to(lua_State *L);

#endif
