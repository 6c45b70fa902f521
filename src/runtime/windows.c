/* A window starts small, for a single read, and doubles with each miss that is near another.
 * Fetching one waits for the device, so writes are queued one by one until there have been many. */
#include "runtime/windows.h"

#include "runtime/element.h"
#include "runtime/work.h"

#include <stdlib.h>

enum { WINDOW_COUNT = 8, LEAST_WINDOW = 256, MOST_WINDOW = 64 << 10, FEW_WRITES = 32 };

typedef struct {
    Binding place;       /* with no size, it only marks where a write went */
    uint64_t reach;      /* its size, but for the buffer's end */
    uint64_t first, end; /* the bytes that the device lacks */
} Window;

typedef struct Windows {
    uint64_t work_count; /* the device's, for as long as the windows are good */
    unsigned next;       /* to be replaced */
    uint64_t queued_writes;
    Window all[WINDOW_COUNT];
    char bytes[WINDOW_COUNT][MOST_WINDOW];
} Windows;

static Windows *fresh_windows(Device *device, Error *error) {
    if (!device->windows && !(device->windows = calloc(1, sizeof(Windows)))) {
        error_no_memory(error);
        return NULL;
    }
    Windows *windows = device->windows;
    if (windows->work_count != device->work_count)
        memset(windows, 0, offsetof(Windows, bytes));
    windows->work_count = device->work_count;
    return windows;
}

static bool holds(const Window *window, Binding place) {
    return window->place.memory.handle == place.memory.handle &&
           place.offset - window->place.offset < window->place.size;
}

static char *copy_in(Windows *windows, const Window *window, Binding place) {
    return windows->bytes[window - windows->all] + (place.offset - window->place.offset);
}

/* For a new window. Gives 0 if no other is near. */
static uint64_t reach_at(const Windows *windows, Binding place) {
    uint64_t reach = 0;
    for (const Window *window = windows->all; window < windows->all + WINDOW_COUNT; window++)
        if (window->place.memory.handle == place.memory.handle && window->reach >= reach &&
            place.offset + MOST_WINDOW / 2 - window->place.offset < window->reach + MOST_WINDOW)
            reach = window->reach < MOST_WINDOW ? 2 * window->reach : MOST_WINDOW;
    return reach;
}

/* Whatever the window that it replaces had to send has been sent. */
static Window *next_window(Windows *windows) {
    Window *window = &windows->all[windows->next++ % WINDOW_COUNT];
    *window = (Window){0};
    return window;
}

static Window *fetch(const Buffer *buffer, Binding place, uint64_t reach, Error *error) {
    Windows *windows = buffer->device->windows;
    if (!windows_send(buffer->device, error))
        return NULL;
    Window *window = next_window(windows);
    uint64_t start = place.offset / reach * reach, left = buffer->size - start;
    Binding wanted = {place.memory, start, left < reach ? left : reach};
    if (!work_download(buffer->device, windows->bytes[window - windows->all], wanted, error))
        return NULL;
    *window = (Window){wanted, .reach = reach};
    return window;
}

static Window *find(Windows *windows, Binding place) {
    for (unsigned age = 1; age <= WINDOW_COUNT; age++)
        if (holds(&windows->all[(windows->next - age) % WINDOW_COUNT], place))
            return &windows->all[(windows->next - age) % WINDOW_COUNT];
    return NULL;
}

bool windows_get(const Buffer *buffer, Binding place, IrScalar *element, Error *error) {
    if (buffer->is_exposed || buffer->size == place.size)
        return work_download(buffer->device, element, place, error);
    Windows *windows = fresh_windows(buffer->device, error);
    Window *window = windows ? find(windows, place) : NULL;
    if (windows && !window) {
        uint64_t reach = reach_at(windows, place);
        window = fetch(buffer, place, reach ? reach : LEAST_WINDOW, error);
    }
    if (window)
        memcpy(element, copy_in(windows, window, place), place.size);
    return window != NULL;
}

static bool queue_write(Device *device, Binding place, IrScalar element, Error *error) {
    if (!work_fill(device, place, &element, place.size, error))
        return false;
    Windows *windows = device->windows;
    windows->work_count = device->work_count;
    if (++windows->queued_writes >= FEW_WRITES)
        *next_window(windows) = (Window){{place.memory, place.offset, 0}, .reach = LEAST_WINDOW};
    return true;
}

bool windows_set(const Buffer *buffer, Binding place, IrScalar element, Error *error) {
    Device *device = buffer->device;
    if (buffer->is_exposed || buffer->size == place.size)
        return work_fill(device, place, &element, place.size, error);
    Windows *windows = fresh_windows(device, error);
    if (!windows)
        return false;
    bool is_loop = windows->queued_writes >= FEW_WRITES;
    Window *own = is_loop ? find(windows, place) : NULL;
    uint64_t reach = is_loop && !own ? reach_at(windows, place) : 0;
    if (reach && !(own = fetch(buffer, place, reach, error)))
        return false;
    if (own) {
        uint64_t first = place.offset - own->place.offset, end = first + place.size;
        own->first = own->end && own->first < first ? own->first : first;
        own->end = own->end > end ? own->end : end;
        device->has_unsent = true;
    } else if (!queue_write(device, place, element, error)) {
        return false;
    }
    for (const Window *window = windows->all; window < windows->all + WINDOW_COUNT; window++)
        if (holds(window, place))
            element_store(copy_in(windows, window, place), place.size, element);
    return true;
}

bool windows_send_all(Device *device, Error *error) {
    Windows *windows = device->windows;
    bool is_sent = true;
    device->has_unsent = false;
    for (Window *window = windows->all; is_sent && window < windows->all + WINDOW_COUNT; window++) {
        Binding part = {window->place.memory, window->place.offset + window->first,
                        window->end - window->first};
        is_sent = !part.size || work_upload(device, part, copy_in(windows, window, part), error);
        if (is_sent)
            window->first = window->end = 0;
    }
    device->has_unsent = !is_sent;
    windows->work_count = device->work_count;
    return is_sent;
}

void windows_forget(const Buffer *buffer) {
    Windows *windows = buffer->device->windows;
    for (int i = 0; i < WINDOW_COUNT; i++)
        if (windows->all[i].place.memory.handle == buffer->memory.handle)
            windows->all[i] = (Window){0};
}
