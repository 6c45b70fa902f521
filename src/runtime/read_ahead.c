#include "runtime/read_ahead.h"

#include "runtime/work.h"

#include <stdlib.h>
#include <string.h>

/* A window starts small, for a single read, and doubles with each miss in the same memory. */
enum { WINDOW_COUNT = 8, LEAST_WINDOW = 256, MOST_WINDOW = 64 << 10 };

typedef struct {
    Binding place;
    uint64_t reach; /* its size, but for the buffer's end */
} Window;

typedef struct ReadAhead {
    uint64_t work_count; /* the device's, for as long as the windows are good */
    unsigned next;       /* to be replaced */
    Window windows[WINDOW_COUNT];
    char bytes[WINDOW_COUNT][MOST_WINDOW];
} ReadAhead;

static void drop_stale_windows(const Device *device) {
    ReadAhead *ahead = device->read_ahead;
    if (ahead->work_count != device->work_count)
        memset(ahead->windows, 0, sizeof ahead->windows);
    ahead->work_count = device->work_count;
}

/* NULL if the window does not hold it. */
static char *copy_in(ReadAhead *ahead, int window, Binding place) {
    const Binding *held = &ahead->windows[window].place;
    return held->memory.handle == place.memory.handle && place.offset - held->offset < held->size
               ? ahead->bytes[window] + (place.offset - held->offset)
               : NULL;
}

static bool fetch(const Buffer *buffer, Binding place, uint64_t reach, IrScalar *element,
                  Error *error) {
    ReadAhead *ahead = buffer->device->read_ahead;
    int window = (int)(ahead->next++ % WINDOW_COUNT);
    uint64_t start = place.offset / reach * reach, left = buffer->size - start;
    Binding wanted = {place.memory, start, left < reach ? left : reach};
    ahead->windows[window] = (Window){0};
    if (!work_download(buffer->device, ahead->bytes[window], wanted, error))
        return false;
    ahead->windows[window] = (Window){wanted, reach};
    memcpy(element, ahead->bytes[window] + (place.offset - start), place.size);
    return true;
}

bool read_ahead_get(const Buffer *buffer, Binding place, IrScalar *element, Error *error) {
    Device *device = buffer->device;
    if (buffer->is_exposed || buffer->size == place.size)
        return work_download(device, element, place, error);
    if (!device->read_ahead && !(device->read_ahead = calloc(1, sizeof(ReadAhead))))
        return error_no_memory(error);
    drop_stale_windows(device);
    uint64_t reach = LEAST_WINDOW;
    for (int i = 0; i < WINDOW_COUNT; i++) {
        const Window *window = &device->read_ahead->windows[i];
        const char *copy = copy_in(device->read_ahead, i, place);
        if (copy) {
            memcpy(element, copy, place.size);
            return true;
        }
        if (window->place.memory.handle == place.memory.handle && window->reach >= reach)
            reach = window->reach < MOST_WINDOW ? 2 * window->reach : MOST_WINDOW;
    }
    return fetch(buffer, place, reach, element, error);
}

bool read_ahead_set(const Buffer *buffer, Binding place, IrScalar element, Error *error) {
    Device *device = buffer->device;
    if (device->read_ahead)
        drop_stale_windows(device);
    if (!work_fill(device, place, &element, place.size, error))
        return false;
    for (int i = 0; device->read_ahead && i < WINDOW_COUNT; i++) {
        char *copy = copy_in(device->read_ahead, i, place);
        if (copy)
            memcpy(copy, &element, place.size);
        device->read_ahead->work_count = device->work_count;
    }
    return true;
}
