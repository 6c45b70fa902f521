#include "base/table.h"

enum { PAGE_RECORDS = 32 };

void *table_at(Table *table, size_t index) {
    size_t page = index / PAGE_RECORDS;
    while (table->pages.count <= page)
        LIST_PUSH(table->arena, &table->pages, NULL);
    if (!table->pages.items[page])
        table->pages.items[page] = arena_allocate(table->arena, PAGE_RECORDS, table->record_size);
    return table->pages.items[page] + index % PAGE_RECORDS * table->record_size;
}
