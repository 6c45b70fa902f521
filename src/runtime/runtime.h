/* runtime.h: all that one Lua state has of the library: its settings and its view of the devices.
 *
 * Nothing under runtime/ touches Lua, prints or exits. A runtime, and all that is made from it,
 * belongs to one thread at a time. A call that fails returns false or NULL, and fills `error`. */
#ifndef LUAGPU_RUNTIME_RUNTIME_H
#define LUAGPU_RUNTIME_RUNTIME_H

#include "runtime/buffer.h"
#include "runtime/settings.h"

typedef struct Runtime Runtime;

/* Lives as long as its runtime, which has only one for each piece of hardware. */
struct Device {
    Runtime *runtime;
    Device *next;
    Hardware *hardware;
    const Backend *backend;
    Queue *queue; /* NULL until device_open */
    char id[24];  /* "cpu", "cuda:0" */
    Pool pool;
};

/* It must not move. */
struct Runtime {
    Settings settings;
    Device *devices; /* those asked for so far */
    Device *default_device;
    Ring modules;
    Ring fused_kernels;
    uint64_t visits; /* counts the walks over expressions */
    /* Memory newly taken for buffers and modules. The binding clears it when it collects. */
    uint64_t fresh_bytes;
};

enum { BACKEND_COUNT = 3 };
/* In order of preference. */
extern const Backend *const runtime_backends[BACKEND_COUNT];

/* Loads no driver, and takes nothing that would need runtime_close. */
bool runtime_init(Runtime *runtime, Error *error);

/* Waits for queued work, then frees every device, buffer and module. */
void runtime_close(Runtime *runtime);

Device *runtime_device_for(Runtime *runtime, Hardware *hardware, Error *error);

/* Loads only the driver that `name` asks for. */
Device *runtime_find_device(Runtime *runtime, const char *name, Error *error);

Device *runtime_default_device(Runtime *runtime, Error *error);

/* The device whose memory is the host's, where data on its way to or from Lua is put. */
Device *runtime_host(Runtime *runtime, Error *error);

bool runtime_wait(Runtime *runtime, Error *error);

/* Opening may create a driver's context, so it is put off until a device is really used. */
bool device_open(Device *device, Error *error);

/* Waits for queued work, and gives its fault if it had one. */
bool device_wait(Device *device, Error *error);

#endif
