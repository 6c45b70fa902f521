/* buffer.h: reference-counted device memory, and the pool that keeps it for reuse.
 *
 * A device's work is done in order, so a buffer may be reused as soon as its last reference goes.
 */
#ifndef LUAGPU_RUNTIME_BUFFER_H
#define LUAGPU_RUNTIME_BUFFER_H

#include "backend/backend.h"
#include "runtime/ring.h"

typedef struct Device Device;
typedef struct Expression Expression;

typedef struct {
    Device *device;
    Memory memory; /* NULL when the size is 0 */
    uint64_t size;
    size_t references;
    bool is_foreign;  /* code outside can read or write its memory at any time */
    Ring link;        /* in the pool's `live` or `idle` */
    Ring bucket_link; /* while idle */

    Expression *pending; /* what it has in place of memory: see fuse/expression.h */
    Ring readers;        /* the operands of expressions that read it; each has a reference */
    size_t reader_count;
    /* It may be written unannounced, so no expression waits to read it, and its memory stays put.
     */
    bool is_exposed;
} Buffer;

enum { POOL_BUCKETS = 61 };

typedef struct {
    Ring live, idle;            /* the latest first */
    Ring buckets[POOL_BUCKETS]; /* the idle ones again, by size */
    size_t idle_count;
    uint64_t used, cached; /* the bytes in live and in idle buffers */
} Pool;

/* The caller owns the one reference returned. The size may be 0, and the contents are undefined. */
Buffer *buffer_create(Device *device, uint64_t size, Error *error);

/* Takes no memory of the device's. The caller fills the `room` bytes at its `pending`. */
Buffer *buffer_create_pending(Device *device, uint64_t size, size_t room, Error *error);

/* A pending buffer takes the memory of a new one of its size, which is then gone. */
void buffer_settle(Buffer *buffer, Buffer *contents);

/* Accepts NULL. */
void buffer_release(Buffer *buffer);

void pool_init(Pool *pool);

/* The bytes that the device's buffers may take in all. */
uint64_t pool_limit(const Device *device);

/* Whether buffer_create would reuse an idle buffer. */
bool pool_has(const Device *device, uint64_t size);

/* Gives back idle buffers, oldest first, until at most `keep` bytes are cached. */
void pool_trim(Device *device, uint64_t keep);

/* Gives back what is not worth keeping when nothing is about to reuse it. */
void pool_rest(Device *device);

/* Gives back everything, whatever references remain. */
void pool_close(Device *device);

/* A size as people say it, such as "1.5 GiB". */
typedef struct {
    char text[32];
} SizeText;
SizeText size_text(uint64_t bytes);

#endif
