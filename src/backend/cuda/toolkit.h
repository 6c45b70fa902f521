/* toolkit.h: finds a library of the CUDA toolkit, wherever people install that. */
#ifndef LUAGPU_BACKEND_CUDA_TOOLKIT_H
#define LUAGPU_BACKEND_CUDA_TOOLKIT_H

#include "base/library.h"

bool toolkit_open(Library *library, const char *soname);

#endif
