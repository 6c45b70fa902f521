/* buffer.h: reference-counted device memory, and the pool that keeps it for reuse.
 *
 * A queue's work is done in order, so a buffer may be reused as soon as its last reference goes,
 * unless a stream's step still holds its memory. */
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
    Ring link;        /* in the pool's `live` or `idle` */
    Ring bucket_link; /* while idle */

    Expression *pending; /* what it has in place of memory: see fuse/expression.h */
    Ring readers;        /* the operands of expressions that read it; each has a reference */
    size_t reader_count;
    /* It may be written unannounced, so no expression waits to read it, and its memory stays put.
     */
    bool is_exposed;
    bool is_cleared;     /* it started as zeros */
    bool is_iterated;    /* it comes of a chain of expressions that had to be cut */
    bool has_usual_room; /* for an expression, behind it */
} Buffer;

/* What goes with a piece of memory, whichever buffer has it. */
typedef struct Usage {
    Ring uses; /* see stream.h */
    size_t step_count;
    Buffer *released; /* its buffer, if only those steps keep that from the pool */
    bool is_shared;   /* code outside the library can see it */
    bool is_adopted, is_reclaimed;
    /* Set for memory that is not ours alone, and called in place of freeing it. */
    void (*give_back)(void *owner);
    void *owner;
} Usage;

#define RECLAIMED_MESSAGE "this array was lent by the host, which has reclaimed it"

/* For a step that is retired. */
void usage_release(Usage *usage);

/* Small sizes, of which thousands may be idle, have a bucket each, so no search wades through them.
 */
enum { OWN_BUCKETS = 128, SHARED_BUCKETS = 61, POOL_BUCKETS = OWN_BUCKETS + SHARED_BUCKETS };

typedef struct {
    Ring live, idle;            /* the latest first */
    Ring buckets[POOL_BUCKETS]; /* the idle ones again, by size */
    Ring spare;                 /* records with no memory, for pending buffers */
    size_t idle_count, spare_count, pending_count;
    uint64_t used, cached; /* the bytes in live and in idle buffers */
    uint64_t largest;      /* of its buffers so far */
    uint64_t least_used;   /* since the binding last collected */
} Pool;

/* The caller owns the one reference returned. The size may be 0, and the contents are undefined. */
Buffer *buffer_create(Device *device, uint64_t size, Error *error);

/* A buffer over memory that is not ours, and that counts toward no limit. */
Buffer *buffer_adopt(Device *device, void *handle, uint64_t size, void (*give_back)(void *owner),
                     void *owner, Error *error);

/* Makes any later use of an adopted buffer an error, and its owner NULL. No work may be using it
 * still. */
void buffer_reclaim(Buffer *buffer);

static inline bool buffer_is_reclaimed(const Buffer *buffer) {
    return buffer->is_exposed && buffer->memory.usage && buffer->memory.usage->is_reclaimed;
}

/* Takes no memory of the device's. The caller fills the `room` bytes at its `pending`. */
Buffer *buffer_create_pending(Device *device, uint64_t size, size_t room, Error *error);

/* A pending buffer takes the memory of a new one of its size, which is then gone. */
void buffer_settle(Buffer *buffer, Buffer *contents);

/* Accepts NULL. */
void buffer_release(Buffer *buffer);

/* The size that its back end was asked for. */
uint64_t buffer_capacity(const Buffer *buffer);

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
