/* collector.h: pacing Lua's collector, which sees our handles but not the memory behind them. */
#ifndef LUAGPU_BIND_COLLECTOR_H
#define LUAGPU_BIND_COLLECTOR_H

#include "bind/state.h"

/* Runs it when, with `bytes` more, enough memory has been taken to make that worth while. */
void collect_if_due(lua_State *L, uint64_t bytes);

/* The same before work of `bytes` that would be done only for handles that may be dead. */
void collect_if_it_pays(lua_State *L, uint64_t bytes);

/* Before a string that is so long that Lua would soon collect anyway. It can then have the memory
 * of the last, which malloc would otherwise give back to the system. */
void collect_before_string(lua_State *L, size_t length);

/* A cheap collection of recent garbage, now and then, before work of `bytes`. The memory of a
 * loop's dead results is then reused while it is still in the CPU's cache. */
void collect_young(lua_State *L, uint64_t bytes);

/* Returns, after a collection, only for a first lack of memory. */
void collect_or_raise(lua_State *L, const Error *error, bool collected);

/* Raises `error` unless `call` succeeds. After a lack of memory it collects and evaluates `call`
 * again, so `call` itself must check the arrays that it uses. */
#define ATTEMPT(L, error, call)                               \
    for (bool collected_ = false; !(call); collected_ = true) \
    collect_or_raise(L, error, collected_)

#endif
