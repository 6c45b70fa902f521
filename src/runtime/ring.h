/* ring.h: a circular list whose links lie inside its members, so that leaving it costs nothing. */
#ifndef LUAGPU_RUNTIME_RING_H
#define LUAGPU_RUNTIME_RING_H

#include <stdbool.h>
#include <stddef.h>

/* Both a list's head and a member's link. */
typedef struct Ring {
    struct Ring *previous, *next;
} Ring;

#define RING_MEMBER(link, Type, field) ((Type *)((char *)(link)-offsetof(Type, field)))

static inline void ring_init(Ring *head) {
    head->previous = head->next = head;
}

static inline bool ring_is_empty(const Ring *head) {
    return head->next == head;
}

static inline void ring_add_first(Ring *head, Ring *link) {
    *link = (Ring){.previous = head, .next = head->next};
    head->next->previous = link;
    head->next = link;
}

static inline void ring_remove(Ring *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

#endif
