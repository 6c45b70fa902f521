/* table.h: a record for every index, zeroed until it is written. Records never move. */
#ifndef LUAGPU_BASE_TABLE_H
#define LUAGPU_BASE_TABLE_H

#include "base/arena.h"

typedef struct {
    Arena *arena;
    size_t record_size;
    LIST(char *) pages;
} Table;

#define TABLE_OF(Type, in_arena) ((Table){.arena = (in_arena), .record_size = sizeof(Type)})

void *table_at(Table *table, size_t index) __attribute__((returns_nonnull));

#endif
