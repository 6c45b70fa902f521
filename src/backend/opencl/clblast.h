/* clblast.h: matrix products by CLBlast, which is opened on first need. */
#ifndef LUAGPU_BACKEND_OPENCL_CLBLAST_H
#define LUAGPU_BACKEND_OPENCL_CLBLAST_H

#include "backend/backend.h"
#include "backend/opencl/api.h"

bool clblast_is_present(void);
bool clblast_multiply(cl_command_queue queue, const MatrixProduct *product, Error *error);

#endif
