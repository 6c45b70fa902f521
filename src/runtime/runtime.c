#include "runtime/runtime.h"

#include "runtime/rank.h"
#include "runtime/stream.h"
#include "runtime/windows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const Backend *const runtime_backends[BACKEND_COUNT] = {&cuda_backend, &opencl_backend,
                                                        &cpu_backend};

bool runtime_init(Runtime *runtime, Error *error) {
    *runtime = (Runtime){0};
    ring_init(&runtime->modules);
    ring_init(&runtime->streams);
    ring_init(&runtime->fused_kernels);
    return settings_init(&runtime->settings, error);
}

void runtime_close(Runtime *runtime) {
    streams_close(runtime);
    while (!ring_is_empty(&runtime->modules))
        module_destroy(RING_MEMBER(runtime->modules.next, Module, link));
    while (runtime->devices) {
        Device *device = runtime->devices;
        runtime->devices = device->next;
        pool_close(device);
        if (device->queue)
            device->backend->close_queue(device->queue);
        free(device->windows);
        free(device->scratch);
        free(device);
    }
}

void runtime_limit(Runtime *runtime, const Limits *limits) {
    settings_limit(&runtime->settings, limits);
    Error ignored;
    if (runtime->default_device && !device_is_allowed(runtime->default_device, &ignored))
        runtime->default_device = NULL;
    for (Device *device = runtime->devices; device; device = device->next)
        pool_trim(device, 0);
}

Device *runtime_device_for(Runtime *runtime, Hardware *hardware, Error *error) {
    for (Device *device = runtime->devices; device; device = device->next)
        if (device->hardware == hardware)
            return device;
    Device *device = malloc(sizeof *device);
    if (!device) {
        error_no_memory(error);
        return NULL;
    }
    const Backend *backend = hardware->backend;
    *device = (Device){
        .runtime = runtime, .next = runtime->devices, .hardware = hardware, .backend = backend};
    if (backend == &cpu_backend)
        snprintf(device->id, sizeof device->id, "%s", backend->name);
    else
        snprintf(device->id, sizeof device->id, "%s:%d", backend->name, hardware->index);
    pool_init(&device->pool);
    runtime->devices = device;
    return device;
}

static Device *find_numbered(Runtime *runtime, const Backend *backend, unsigned long number,
                             Error *error) {
    Hardware *const *found;
    int count;
    if (!backend->list(&found, &count, error))
        return NULL;
    if (number < (unsigned long)count)
        return runtime_device_for(runtime, found[number], error);
    error_set(error, ERROR_MISSING, "%s has %d device%s, numbered from 0", backend->name, count,
              count == 1 ? "" : "s");
    return NULL;
}

/* Reads what follows a back end's name in a device's: nothing, or a colon and a number. */
static bool parse_number(const char *suffix, unsigned long *number) {
    *number = 0;
    if (!*suffix)
        return true;
    if (suffix[0] != ':' || suffix[1] < '0' || suffix[1] > '9')
        return false;
    char *end;
    *number = strtoul(suffix + 1, &end, 10);
    return !*end;
}

/* NULL if several have the name, since any choice might be the wrong one. */
static Device *find_by_hardware_name(const Runtime *runtime, const char *name) {
    Device *found = NULL;
    int count = 0;
    for (Device *device = runtime->devices; device; device = device->next)
        if (!strcmp(device->hardware->name, name)) {
            found = device;
            count++;
        }
    return count == 1 ? found : NULL;
}

Device *runtime_find_device(Runtime *runtime, const char *name, Error *error) {
    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        const Backend *backend = runtime_backends[i];
        size_t length = strlen(backend->name);
        unsigned long number;
        if (strncmp(name, backend->name, length) != 0 || !parse_number(name + length, &number))
            continue;
        Device *device = find_numbered(runtime, backend, number, error);
        if (!device)
            error_set(error, error->kind, "device '%.100s' is not available: %s", name,
                      error->message);
        return device;
    }
    Device *device = find_by_hardware_name(runtime, name);
    if (!device)
        error_set(
            error, ERROR_USAGE,
            "unknown device '%.100s': devices are named like \"cpu\", \"cuda\", \"cuda:1\" and "
            "\"opencl\"",
            name);
    return device;
}

Device *runtime_host(Runtime *runtime, Error *error) {
    return find_numbered(runtime, &cpu_backend, 0, error);
}

static bool needs_timed_device(const Limits *limits) {
    return limits->timeout && !limits->allow_untimed_devices;
}

bool device_is_allowed(const Device *device, Error *error) {
    const Limits *limits = &device->runtime->settings.limits;
    if (device->backend->host_memory)
        return true;
    if (needs_timed_device(limits))
        return error_set(error, ERROR_USAGE,
                         "%s is not allowed: the host has set the limit timeout, and only cpu can "
                         "stop a kernel",
                         device->id);
    return !limits->no_compiler || device->hardware->is_gpu ||
           error_set(error, ERROR_USAGE,
                     "%s is not allowed: the host has set the limit no_compiler, and this driver "
                     "may start a linker",
                     device->id);
}

/* Ranks on one machine take a back end's GPUs in turn. NULL if it has none. */
static Hardware *gpu_of_rank(const Backend *backend, Error *error) {
    Hardware *const *found;
    int count;
    if (!backend->list(&found, &count, error))
        return NULL;
    uint32_t gpus = 0;
    for (int i = 0; i < count; i++)
        gpus += found[i]->is_gpu;
    uint32_t to_skip = gpus ? rank_of_process().local_index % gpus : 0;
    for (int i = 0; i < count; i++)
        if (found[i]->is_gpu && to_skip-- == 0)
            return found[i];
    return NULL;
}

static Device *best_device(Runtime *runtime, Error *error) {
    for (size_t i = 0; i < BACKEND_COUNT && !needs_timed_device(&runtime->settings.limits); i++) {
        Hardware *gpu = gpu_of_rank(runtime_backends[i], error);
        if (gpu)
            return runtime_device_for(runtime, gpu, error);
    }
    return runtime_host(runtime, error);
}

static Device *first_default_device(Runtime *runtime, Error *error) {
    const char *name = getenv("LUA_GPU_DEVICE");
    if (!name || !*name)
        return best_device(runtime, error);
    Device *device = runtime_find_device(runtime, name, error);
    if (!device)
        error_set(error, error->kind, "LUA_GPU_DEVICE: %s", error->message);
    bool is_any = device && device->hardware->is_gpu && !strcmp(name, device->backend->name);
    Hardware *gpu = is_any ? gpu_of_rank(device->backend, error) : NULL;
    return gpu ? runtime_device_for(runtime, gpu, error) : device;
}

Device *runtime_default_device(Runtime *runtime, Error *error) {
    if (!runtime->default_device)
        runtime->default_device = first_default_device(runtime, error);
    return runtime->default_device;
}

bool runtime_wait(Runtime *runtime, Error *error) {
    for (Device *device = runtime->devices; device; device = device->next)
        if (!device_wait(device, error))
            return false;
    return true;
}

bool device_open(Device *device, Error *error) {
    if (!device->queue && device_is_allowed(device, error))
        device->queue = device->backend->open_queue(device->hardware, NULL, error);
    return device->queue != NULL;
}

bool device_wait(Device *device, Error *error) {
    return windows_send(device, error) && streams_wait(device->runtime, device, error) &&
           (!device->queue || device->backend->wait(device->queue, error));
}
