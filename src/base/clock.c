#include "base/clock.h"

_Thread_local double compiling_seconds;
