/* offload.h: a Backend's functions, for any device that has a Driver. */
#ifndef LUAGPU_BACKEND_OFFLOAD_OFFLOAD_H
#define LUAGPU_BACKEND_OFFLOAD_OFFLOAD_H

#include "backend/offload/driver.h"

#include <pthread.h>

enum { MAX_ACCELERATORS = 64 };

/* One driver's devices. Define it with `lock` and `discover` set. */
typedef struct Catalog {
    pthread_mutex_t lock;
    /* Loads the driver and adds at least one device, or fails. It is tried again after failing. */
    bool (*discover)(struct Catalog *catalog, Error *error);
    _Atomic pid_t process; /* the last that took the lock */
    Hardware *devices[MAX_ACCELERATORS];
    int count;
} Catalog;

bool offload_list(Catalog *catalog, Hardware *const **devices, int *count, Error *error);

Queue *offload_open_queue(Hardware *hardware, Queue *main, Error *error);
void offload_close_queue(Queue *queue);
bool offload_allocate(Queue *queue, uint64_t size, Memory *memory, Error *error);
void offload_release(Queue *queue, Memory memory, uint64_t size);
bool offload_upload(Queue *queue, Binding to, const void *from, Error *error);
bool offload_download(Queue *queue, void *to, Binding from, Error *error);
bool offload_copy(Queue *queue, Binding to, Binding from, Error *error);
bool offload_fill(Queue *queue, Binding to, const void *pattern, size_t size, Error *error);
bool offload_wait(Queue *queue, Error *error);
void *offload_pin(Queue *queue, size_t size, Error *error);
void offload_unpin(Queue *queue, void *pinned);
bool offload_send(Queue *queue, Binding to, const void *pinned, Error *error);
bool offload_fetch(Queue *queue, void *pinned, Binding from, Error *error);

bool offload_has_blas(Queue *queue);
bool offload_multiply(Queue *queue, const MatrixProduct *product, Error *error);

Mark *offload_mark(Queue *queue, Error *error);
MarkState offload_poll(Mark *mark);
void offload_await(Mark *mark);
void offload_release_mark(Mark *mark);
bool offload_follow(Queue *queue, Mark *mark, Error *error);

Stamp *offload_stamp(Queue *queue, Error *error);
bool offload_seconds_between(Queue *queue, Stamp *from, Stamp *to, double *seconds, Error *error);
void offload_release_stamp(Queue *queue, Stamp *stamp);

Program *offload_create_program(Queue *queue, const ProgramSource *source, Error *error);
void offload_destroy_program(Program *program);
bool offload_prepare(Program *program, const Launch *launch, Error *error);
bool offload_block_limit(Program *program, const char *cache_folder, uint32_t *threads,
                         Error *error);
bool offload_launch(Queue *queue, Program *program, const Launch *launch, Error *error);

/* All of a Backend's initialiser but `name` and `list`. */
#define OFFLOAD_FUNCTIONS                                                                         \
    .open_queue = offload_open_queue, .close_queue = offload_close_queue,                         \
    .allocate = offload_allocate, .release = offload_release, .upload = offload_upload,           \
    .download = offload_download, .copy = offload_copy, .fill = offload_fill,                     \
    .create_program = offload_create_program, .destroy_program = offload_destroy_program,         \
    .prepare = offload_prepare, .block_limit = offload_block_limit, .launch = offload_launch,     \
    .wait = offload_wait, .pin = offload_pin, .unpin = offload_unpin, .send = offload_send,       \
    .fetch = offload_fetch, .mark = offload_mark, .poll = offload_poll, .await = offload_await,   \
    .release_mark = offload_release_mark, .follow = offload_follow, .has_blas = offload_has_blas, \
    .multiply = offload_multiply, .stamp = offload_stamp,                                         \
    .seconds_between = offload_seconds_between, .release_stamp = offload_release_stamp

#endif
