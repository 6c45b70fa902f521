#include "base/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

Nearest nearest_start(const char *word, size_t edits) {
    return (Nearest){.word = word, .distance = edits + 1};
}

static uint8_t smaller(int left, int right) {
    return (uint8_t)(left < right ? left : right);
}

static bool differ(char left, char right) {
    return tolower((unsigned char)left) != tolower((unsigned char)right);
}

static size_t edit_distance(const char *word, size_t word_length, const char *name, size_t length) {
    uint8_t edits[NEAREST_LONGEST + 1][NEAREST_LONGEST + 1]; /* between their first i and j */
    for (size_t i = 0; i <= word_length; i++) {
        for (size_t j = 0; j <= length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (uint8_t)(i + j);
                continue;
            }
            edits[i][j] = smaller(edits[i - 1][j - 1] + differ(word[i - 1], name[j - 1]),
                                  smaller(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
                edits[i][j] = smaller(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[word_length][length];
}

void nearest_consider(Nearest *nearest, const char *name, size_t length) {
    size_t word_length = strnlen(nearest->word, NEAREST_LONGEST + 1);
    if (word_length > NEAREST_LONGEST || length > NEAREST_LONGEST)
        return;
    size_t distance = edit_distance(nearest->word, word_length, name, length);
    if (distance >= nearest->distance)
        return;
    nearest->distance = distance;
    memcpy(nearest->name, name, length);
    nearest->name[length] = '\0';
}
