/* Prints accesses to an array of structs, or to rows of a few elements. Those that fall in one
 * record for each lane share whole vectors of memory: the first shuffles them into a variable for
 * each word of the record (32 bits, or one narrower element), and the last shuffles back what was
 * stored. */
#include "backend/cpu/native/access.h"

#include <string.h>

enum { MAX_STEPS_AHEAD = 200 };

typedef struct Record {
    uint32_t first, last; /* the positions of its accesses */
    int64_t low, high;    /* of their places */
    unsigned words;
    uint32_t stored; /* a bit for each word */
    bool is_loaded;
} Record;

static int64_t in_words(const Access *access, int64_t elements) {
    return access->is_wide ? 2 * elements : elements;
}

static const char *word_type(const Access *access) {
    return access->is_wide ? "uint32_t" : access->element_type;
}

static unsigned words_in_record(const Access *access) {
    int64_t stride = access->form.stride > 0 ? access->form.stride * access->scale : 0;
    int64_t words = in_words(access, stride);
    bool pays = words <= (access->writer->lanes == GROUP ? MAX_RECORD_WORDS : MAX_RECORD_WORDS / 2);
    return stride > 1 && pays ? (unsigned)words : 0;
}

static bool try_adding(Record *record, const Access *first, const Access *next) {
    Field field = field_of(next);
    int64_t low = field.place < record->low ? field.place : record->low;
    int64_t high = field.place > record->high ? field.place : record->high;
    if (next->ir->object != first->ir->object || next->varying != first->varying ||
        next->scale != first->scale || strcmp(next->element_type, first->element_type) != 0 ||
        next->ir->is_unsigned != first->ir->is_unsigned || field.origin != field_of(first).origin ||
        in_words(first, high - low) >= record->words)
        return false;
    record->low = low;
    record->high = high;
    record->last = next->step->position;
    record->is_loaded |= !next->stores;
    return true;
}

/* Takes in accesses until the code branches, or another access could tell the difference. */
static void gather_record(const Access *first, unsigned words) {
    Writer *writer = first->writer;
    uint32_t start = first->step->position;
    int64_t place = field_of(first).place;
    Record *record = ARENA_NEW(writer->source->arena, Record);
    *record = (Record){start, start, place, place, words, 0, false};
    for (uint32_t at = start; at < writer->end && at < start + MAX_STEPS_AHEAD; at++) {
        const Step *step = writer->source->steps[at];
        if (step->kind == STEP_COMPUTE || step->kind == STEP_COPY || step->kind == STEP_EFFECT)
            continue;
        if (step->kind != STEP_ACCESS)
            break;
        Access next = access_of(writer, step);
        if (!writer->source->records[at] && try_adding(record, first, &next))
            writer->source->records[at] = record;
        else if (may_overlap(writer->source, first->ir->object, next.ir->object) &&
                 (next.stores || first->ir->object->is_written))
            break;
    }
}

typedef struct {
    const char *at[MAX_RECORD_WORDS];
} Vectors;

/* A new variable, whose lane i is lane picks[i] of x and y laid end to end. */
static const char *shuffled(Writer *writer, const char *x, const char *y, const unsigned *picks) {
    Text list = {.arena = writer->source->arena};
    for (unsigned i = 0; i < writer->lanes; i++)
        text_format(&list, ", %u", picks[i]);
    const char *name = FORMAT(writer, "mixed%u_$", writer->source->shuffle_count++);
    write_each(writer, "I32 %s = SHUFFLE(%s, %s%s);", name, x, y, text_string(&list));
    return name;
}

/* Reads `count` vectors as a matrix of `rows` rows, and gives vector `wanted` of its transpose. */
static const char *transposed(Writer *writer, const char *const *vectors, unsigned count,
                              unsigned rows, unsigned wanted) {
    unsigned lanes = writer->lanes, columns = count * lanes / rows, picks[GROUP];
    const char *so_far = vectors[0];
    for (unsigned k = 1; k < count; k++) {
        for (unsigned i = 0; i < lanes; i++) {
            unsigned to = wanted * lanes + i, from = to % rows * columns + to / rows;
            picks[i] = from / lanes == k ? lanes + from % lanes : k == 1 ? from % lanes : i;
        }
        so_far = shuffled(writer, so_far, vectors[k], picks);
    }
    return so_far;
}

/* From memory's order to one vector for each word, or back. An even count is done in halves, so
 * that words share shuffles. */
static Vectors reordered(Writer *writer, Vectors given, unsigned count, bool to_words) {
    Vectors result, halves[2];
    unsigned lanes = writer->lanes;
    for (unsigned k = 0; count % 2 && k < count; k++)
        result.at[k] = transposed(writer, given.at, count, to_words ? lanes : count, k);
    if (count % 2)
        return result;
    for (unsigned odd = 0; odd < 2; odd++) {
        for (unsigned k = 0; k < count / 2; k++)
            halves[odd].at[k] = to_words ? transposed(writer, given.at + 2 * k, 2, lanes, odd)
                                         : given.at[2 * k + odd];
        halves[odd] = reordered(writer, halves[odd], count / 2, to_words);
    }
    for (unsigned k = 0; k < count; k++) {
        const char *pair[2] = {halves[0].at[k / 2], halves[1].at[k / 2]};
        result.at[k] = to_words ? pair[k % 2] : transposed(writer, pair, 2, 2, k % 2);
    }
    return result;
}

static const char *word_of(Writer *writer, const Record *record, unsigned word) {
    return FORMAT(writer, "word%u_%u_$", record->first, word);
}

/* Defines whole<n>, which says whether the fast path holds, and record<n>_$, where it starts. */
static void open_record(const Access *access, const Record *record) {
    Writer *writer = access->writer;
    unsigned n = record->first;
    int64_t scale = access->scale, stride = access->form.stride * scale;
    int64_t start = record->low - field_of(access).place;
    write_line(writer, "_Bool whole%u;", n);
    write_each(writer, "%s *record%u_$;", word_type(access), n);
    for (unsigned word = 0; word < record->words; word++)
        write_each(writer, "I32 %s = {0};", word_of(writer, record, word));
    write_line(writer, "{");
    /* The elements under the first and the last index are in bounds whole only if the array ends
     * with a whole struct. */
    int64_t first = start + access->ir->displacement, last = first + stride * writer->lanes - 1;
    const char *fails =
        write_starts(access, first < 0 ? (scale - 1 - first) / scale : 0, last / scale);
    write_line(writer, "whole%u = !(%s);", n, fails ? fails : "0");
    if (fails && scale > 1)
        write_line(writer, "whole%u &= limit%u * %u <= *(uint64_t *)(f + %zu) + %u;", n,
                   access->window, access->scale, access->window + offsetof(Window, count),
                   access->ir->displacement);
    write_each(writer, "record%u_$ = (void *)(%s + at$ * %u + %lld);", n, access->elements,
               access->scale, (long long)start);
    if (record->is_loaded) {
        Vectors memory;
        for (unsigned k = 0; k < record->words; k++)
            memory.at[k] =
                FORMAT(writer, "get_run_%s(record%u_$ + %u * LANES)", word_type(access), n, k);
        write_line(writer, "if (LIKELY(whole%u)) {", n);
        Vectors words = reordered(writer, memory, record->words, true);
        for (unsigned word = 0; word < record->words; word++)
            write_each(writer, "%s = %s;", word_of(writer, record, word), words.at[word]);
        write_line(writer, "}");
    }
    write_line(writer, "}");
}

/* Other threads may be writing the words that this one does not. */
static void close_record(const Access *access, const Record *record) {
    Writer *writer = access->writer;
    Vectors words;
    for (unsigned word = 0; word < record->words; word++)
        words.at[word] = word_of(writer, record, word);
    Vectors memory = reordered(writer, words, record->words, false);
    for (int are_all_on = 1; are_all_on >= 0; are_all_on--) {
        write_line(writer, are_all_on ? "if (LIKELY(all(%s))) {" : "else {",
                   combined(writer, "AND_BOOL", access->mask));
        for (unsigned k = 0; k < record->words; k++) {
            unsigned stored = 0;
            for (unsigned i = 0; i < writer->lanes; i++)
                stored |= (record->stored >> (k * writer->lanes + i) % record->words & 1) << i;
            const char *on = FORMAT(writer, "lanes_of(%u)", stored);
            if (!are_all_on)
                on = FORMAT(writer, "AND_BOOL(%s, spread(%s, %u, %u))", on, access->mask,
                            record->words, k);
            if (stored)
                write_each(writer, "%s_run_%u(record%u_$ + %u * LANES, %s, %s);",
                           are_all_on && may_stream(access) ? "stream" : "put",
                           access->size < 4 ? 8 * access->size : 32, record->first, k, on,
                           memory.at[k]);
        }
        write_line(writer, "}");
    }
}

bool write_field(const Access *access) {
    Writer *writer = access->writer;
    Record **entry = &writer->source->records[access->step->position];
    unsigned words = words_in_record(access);
    if (!*entry && words)
        gather_record(access, words);
    Record *record = *entry;
    if (!record)
        return false;
    if (record->first == access->step->position)
        open_record(access, record);

    unsigned word = (unsigned)in_words(access, field_of(access).place - record->low);
    const char *low = word_of(writer, record, word), *high = word_of(writer, record, word + 1);
    write_guard(access, FORMAT(writer, "!whole%u", record->first));
    if (!access->stores && access->size < 4 && record->stored >> word & 1)
        write_result(access, FORMAT(writer, "AS_STORED(%s, %s)", access->element_type, low));
    else if (!access->stores)
        write_result(access,
                     access->is_wide ? FORMAT(writer, "join_halves(%s, %s)", low, high) : low);
    else if (access->is_wide)
        write_each(writer, "split_halves(%s, &%s, &%s);", stored_bits(access, true), low, high);
    else
        write_each(writer, "%s = %s;", low, stored_bits(access, true));
    if (access->stores)
        record->stored |= (access->is_wide ? 3U : 1U) << word;
    if (record->last == access->step->position && record->stored)
        close_record(access, record);
    write_line(writer, "}");
    return true;
}
