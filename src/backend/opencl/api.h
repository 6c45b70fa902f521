/* api.h: the OpenCL 1.2 functions that we call, from the ICD loader opened at run time. */
#ifndef LUAGPU_BACKEND_OPENCL_API_H
#define LUAGPU_BACKEND_OPENCL_API_H

#include "base/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

/* clang-format off */
#define OPENCL_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clCreateContext) X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) X(clFinish) \
    X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueMigrateMemObjects) \
    X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram) \
    X(clCreateKernel) X(clGetKernelWorkGroupInfo) X(clSetKernelArg) X(clReleaseKernel) \
    X(clCreateProgramWithBinary) X(clGetProgramInfo) X(clEnqueueNDRangeKernel) \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) X(clGetEventInfo) \
    X(clWaitForEvents) X(clReleaseEvent) X(clGetEventProfilingInfo) \
    X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)

#define AS_FIELD(name) __typeof__(name) *name;
typedef struct { OPENCL_FUNCTIONS(AS_FIELD) } OpenclApi;
#undef AS_FIELD
/* clang-format on */

/* Filled by opencl_api_load, before any device exists. */
extern OpenclApi opencl_api;

bool opencl_api_load(Error *error);

/* Whether `result` is success. Otherwise fills `error`, naming `call`. */
bool opencl_succeeded(cl_int result, const char *call, Error *error);

/* For the functions that return their result code. It needs an `error` in scope. */
#define OPENCL_CALL(name, ...) opencl_succeeded(opencl_api.name(__VA_ARGS__), #name, error)

#endif
