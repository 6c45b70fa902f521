/* runtime.h: all that one Lua state has of the library: its settings and its view of the devices.
 *
 * Nothing under runtime/ touches Lua, prints or exits. A runtime, and all that is made from it,
 * belongs to one thread at a time. A call that fails returns false or NULL, and fills `error`. */
#ifndef LUAGPU_RUNTIME_RUNTIME_H
#define LUAGPU_RUNTIME_RUNTIME_H

#include "runtime/buffer.h"
#include "runtime/settings.h"

typedef struct Runtime Runtime;
typedef struct Stream Stream;
typedef struct Module Module;

enum { MOST_KEPT_MODULES = 64 };

/* Lives as long as its runtime, which has only one for each piece of hardware. */
struct Device {
    Runtime *runtime;
    Device *next;
    Hardware *hardware;
    const Backend *backend;
    Queue *queue; /* NULL until device_open */
    char id[24];  /* "cpu", "cuda:0" */
    Pool pool;
    uint64_t work_count; /* grows whenever its memory may change */
    struct Windows *windows;
    bool has_unsent;         /* in those */
    struct Scratch *scratch; /* for fuse/loops/, one for each thread */
    uint32_t scratch_count;

    /* See stream.h. */
    Stream *main_stream;
    unsigned stream_count; /* besides that one */
    size_t step_count;
    struct Staging *idle_staging;
    uint64_t staging_bytes; /* idle or not */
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
    bool is_collecting; /* the binding is, to make room: what it releases is about to be reused */
    uint64_t module_bytes;
    _Atomic uint64_t built_bytes; /* taken by programs since all were last dropped */
    Interruption interruption;
    struct Profile *profile;     /* while one is being taken */
    struct Stopwatch *stopwatch; /* while one wants to hear of new expressions */

    Ring streams;
    Stream *current_stream; /* see work.h */
    size_t tracked;         /* streams and reclaimed buffers; with none, work needs no care */
    Module *kept[MOST_KEPT_MODULES];
    size_t kept_count;
};

enum { BACKEND_COUNT = 3 };
/* In order of preference. */
extern const Backend *const runtime_backends[BACKEND_COUNT];

/* Loads no driver, and takes nothing that would need runtime_close. */
bool runtime_init(Runtime *runtime, Error *error);

/* Ends queued work as streams_close does, then frees every device, buffer and module. */
void runtime_close(Runtime *runtime);

void runtime_limit(Runtime *runtime, const Limits *limits);

Device *runtime_device_for(Runtime *runtime, Hardware *hardware, Error *error);

/* Loads only the driver that `name` asks for. */
Device *runtime_find_device(Runtime *runtime, const char *name, Error *error);

Device *runtime_default_device(Runtime *runtime, Error *error);

/* The device whose memory is the host's, where data on its way to or from Lua is put. */
Device *runtime_host(Runtime *runtime, Error *error);

bool runtime_wait(Runtime *runtime, Error *error);

/* False, with the reason, if the host's limits rule the device out. */
bool device_is_allowed(const Device *device, Error *error);

/* Whether giving something back to its driver might wait for a stream's work. */
static inline bool device_is_busy(const Device *device) {
    return device->step_count && !device->backend->host_memory;
}

/* Opening may create a driver's context, so it is put off until a device is really used. */
bool device_open(Device *device, Error *error);

/* Waits for queued work, and gives its fault if it had one. */
bool device_wait(Device *device, Error *error);

#endif
