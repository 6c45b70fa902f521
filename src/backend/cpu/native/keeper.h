/* keeper.h: runs the compiler so that nothing is left behind, however the host ends.
 *
 * A killed process cannot tidy up, and a library may install no signal handler. So a small process
 * of our own, the keeper, stands between the host and the compiler. It makes the temporary folder,
 * starts the compiler there, and watches. When the compiler ends or overruns, or the host asks or
 * dies, it kills the compiler's process group and removes the folder. It also gets the compiler's
 * exit status whatever the host does about SIGCHLD. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_KEEPER_H
#define LUAGPU_BACKEND_CPU_NATIVE_KEEPER_H

#include "backend/cpu/native/host_compiler.h"
#include "base/arena.h"

/* All that one run of the compiler needs. */
typedef struct {
    const HostCompiler *compiler;
    const char *source;
    LIST(const char *) arguments, environment;
    char *folder; /* a template for mkdtemp, within the environment's TMPDIR */
} CompilerCommand;

/* What every command has after its own flags, ending in NULL. */
extern const char *const keeper_flags[];

/* Copies what it is given, and the environment, into `arena`. It runs inside arena_try. */
CompilerCommand keeper_command(Arena *arena, const HostCompiler *compiler, const char *source,
                               const char *const *flags);

/* Serves one run. A forked child must leave its parent's alone. */
typedef struct Keeper Keeper;

/* NULL when there is no memory. */
Keeper *keeper_create(void);
void keeper_destroy(Keeper *keeper);

/* Waits for the run, on a thread that blocks every signal. Gives the bytes of the shared library,
 * which last as long as the keeper. */
const char *keeper_run(Keeper *keeper, const CompilerCommand *command, size_t *size, Error *error);

/* Makes the run fail within milliseconds. Any thread may call it. */
void keeper_stop(Keeper *keeper);

#endif
