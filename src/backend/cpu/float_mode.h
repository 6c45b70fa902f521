/* float_mode.h: kernels round to nearest, keep denormals and never trap, whatever mode the host's
 * thread is in. Its mode and its exception flags are put back afterwards. */
#ifndef LUAGPU_BACKEND_CPU_FLOAT_MODE_H
#define LUAGPU_BACKEND_CPU_FLOAT_MODE_H

#ifdef __x86_64__
/* fegetenv also saves the x87 unit, which costs more than a tiny launch. */
#include <xmmintrin.h>

typedef unsigned FloatMode;

static inline FloatMode float_mode_enter(void) {
    enum { DEFAULT_CONTROL = 0x1F80, FLAGS = 0x3F };
    FloatMode host = _mm_getcsr();
    if ((host & ~FLAGS) != DEFAULT_CONTROL)
        _mm_setcsr(DEFAULT_CONTROL);
    return host;
}

static inline void float_mode_leave(FloatMode host) {
    if (_mm_getcsr() != host)
        _mm_setcsr(host);
}
#else
#include <fenv.h>

typedef fenv_t FloatMode;

static inline FloatMode float_mode_enter(void) {
    FloatMode host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

static inline void float_mode_leave(FloatMode host) {
    fesetenv(&host);
}
#endif

#endif
