/* pool.h: the process's worker threads. They start on first need, and sleep when there is none.
 * They are always in the usual floating-point mode. */
#ifndef LUAGPU_BACKEND_CPU_POOL_H
#define LUAGPU_BACKEND_CPU_POOL_H

#include <stdbool.h>
#include <stdint.h>

/* `seat` is from 1 to the number of helpers invited, and no two calls share one. */
typedef void PoolWork(void *context, uint32_t seat);

/* Invites up to `helpers` workers to call `work`, and returns at once. Any number may come, none
 * included, so the caller works too. False when the pool is in another caller's use. */
bool pool_invite(PoolWork *work, void *context, uint32_t helpers);

/* After a successful pool_invite: admits no more workers, and waits for those that came. */
void pool_dismiss(void);

#endif
