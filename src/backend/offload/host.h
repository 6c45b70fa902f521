/* host.h: keeps a driver from changing the process that it is loaded into. */
#ifndef LUAGPU_BACKEND_OFFLOAD_HOST_H
#define LUAGPU_BACKEND_OFFLOAD_HOST_H

#include <fenv.h>
#include <signal.h>

typedef struct {
    fenv_t float_mode;
    stack_t signal_stack; /* LLVM gives the thread one of its own */
} HostGuard;

/* Goes around calls that may load or compile. Between the two this thread has the default float
 * mode, which the driver's new threads inherit. Afterwards the signal handlers that the driver
 * installed, from any thread, are the host's again. Any number of threads may be between them. */
void host_guard_begin(HostGuard *guard);
void host_guard_end(const HostGuard *guard);

/* In place of host_guard_end, for a call whose work goes on in the background: puts back what is
 * this thread's, and counts the guard among those that host_guards_close is to end once the work is
 * done. */
void host_guard_defer(const HostGuard *guard, unsigned *open_guards);
void host_guards_close(unsigned *open_guards);

/* How many forks lie between this process and the one that first guarded a call. A driver that
 * was loaded in an earlier generation has lost its threads, and must not be called. */
unsigned host_generation(void);

#endif
