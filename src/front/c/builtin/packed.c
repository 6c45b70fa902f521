/* packed.c: CUDA's functions on the bytes or halves of a word, such as __vaddus4. */
#include "front/c/builtin/builtin.h"

/* Each gives one part from the parts x and y. LOW and HIGH are a part's range. */
static const struct {
    char name[12];
    bool is_signed;
    char meaning[40];
} operations[] = {
    {"abs", true, "abs(x)"},
    {"absss", true, "min(abs(x), HIGH)"},
    {"neg", true, "-x"},
    {"negss", true, "min(-x, HIGH)"},
    {"add", false, "x + y"},
    {"addss", true, "clamp(x + y, LOW, HIGH)"},
    {"addus", false, "min(x + y, HIGH)"},
    {"sub", false, "x - y"},
    {"subss", true, "clamp(x - y, LOW, HIGH)"},
    {"subus", false, "max(x - y, 0)"},
    {"absdiffs", true, "abs(x - y)"},
    {"absdiffu", false, "abs(x - y)"},
    {"sads", true, "abs(x - y)"},
    {"sadu", false, "abs(x - y)"},
    {"avgs", true, "x + y + (x + y >= 0) >> 1"},
    {"avgu", false, "x + y + 1 >> 1"},
    {"haddu", false, "x + y >> 1"},
    {"maxs", true, "max(x, y)"},
    {"maxu", false, "max(x, y)"},
    {"mins", true, "min(x, y)"},
    {"minu", false, "min(x, y)"},
    /* After "set" these give 1 for true, and after "cmp" all ones. */
    {"eq", false, "x == y"},
    {"ne", false, "x != y"},
    {"ges", true, "x >= y"},
    {"geu", false, "x >= y"},
    {"gts", true, "x > y"},
    {"gtu", false, "x > y"},
    {"les", true, "x <= y"},
    {"leu", false, "x <= y"},
    {"lts", true, "x < y"},
    {"ltu", false, "x < y"},
};

static const char *define(Arena *arena, size_t row, int bits, bool negates) {
    const char *meaning = operations[row].meaning;
    bool is_signed = operations[row].is_signed, is_binary = strchr(meaning, 'y');
    bool sums = strncmp(operations[row].name, "sad", 3) == 0;
    const char *part =
        type_spelling(arena, type_scalar(dtype_integer((size_t)bits / 8, is_signed)));
    Text text = {.arena = arena};
    text_format(&text, "uint packed(uint a%s) { const int HIGH = %d, LOW = ~HIGH; uint all = 0;",
                is_binary ? ", uint b" : "", (1 << (bits - is_signed)) - 1);
    for (int shift = 0; shift < 32; shift += bits)
        text_format(&text,
                    "{ int x = (%s)(a >> %d), y = (%s)(%c >> %d); all += (%s(%s) & %du) << %d; }",
                    part, shift, part, is_binary ? 'b' : 'a', shift, negates ? "-" : "", meaning,
                    (1 << bits) - 1, sums ? 0 : shift);
    text_add(&text, "return all; }");
    return text_string(&text);
}

const char *packed_definition(Arena *arena, const char *name) {
    if (!matches_any("__v*[24]", name))
        return NULL;
    name += strlen("__v");
    bool negates = matches_any("cmp*", name), compares = negates || matches_any("set*", name);
    name += compares ? strlen("cmp") : 0;
    size_t length = strlen(name) - 1;
    for (size_t row = 0; row < COUNT_OF(operations); row++)
        if (strlen(operations[row].name) == length &&
            strncmp(operations[row].name, name, length) == 0 &&
            compares == matches_any("x?[=!]=?y x?[<>]=?y x?[<>]?y", operations[row].meaning))
            return define(arena, row, name[length] == '2' ? 16 : 8, negates);
    return NULL;
}
