/* move_template.h: the loop that copies, repeats and transposes, for elements of type `Bits`. NAMED
 * gives each inclusion its own names. */

typedef Bits NAMED(Eight) __attribute__((vector_size(8 * sizeof(Bits))));

#ifdef __clang__
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (NAMED(Eight)){__VA_ARGS__})
#endif

/* Three perfect shuffles transpose eight rows of eight. */
static inline void NAMED(turn_block)(Bits *to, int64_t pitch, const Bits *from, int64_t step) {
    NAMED(Eight) rows[2][8];
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        memcpy(&rows[0][i], from + i * step, sizeof rows[0][i]);
#pragma GCC unroll 12
    for (int turn = 0; turn < 12; turn++) {
        int old = turn / 4 % 2, i = turn % 4;
        rows[!old][2 * i] = SHUFFLE(rows[old][i], rows[old][i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
        rows[!old][2 * i + 1] = SHUFFLE(rows[old][i], rows[old][i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        memcpy(to + i * pitch, &rows[1][i], sizeof rows[1][i]);
}

/* The last blocks overlap those before them. */
static void NAMED(turn)(const Grid *to, const Grid *from, int64_t rows, int64_t length) {
    Bits *target = (Bits *)to->start;
    const Bits *source = (const Bits *)from->start;
    int64_t pitch = to->pitch, step = from->step;
    for (int64_t top = 0; top < rows; top += 8)
        for (int64_t left = 0; left < length; left += 8) {
            int64_t row = lesser(top, rows - 8), column = lesser(left, length - 8);
            NAMED(turn_block)
            (target + row * pitch + column, pitch, source + column * step + row, step);
        }
}

#define EACH_ROW(statement)                                                            \
    for (int64_t row = 0; row < rows; row++, target += to.pitch, source += from.pitch) \
    statement
#define GATHER_ROWS(step)                                                         \
    EACH_ROW(_Pragma("omp simd") for (int64_t i = 0; i < length; i++) target[i] = \
                 source[i * (step)])

static void NAMED(move)(const Grid *target_grid, const Grid *source_grid, int64_t rows,
                        int64_t length) {
    enum { SHORT_ROW = 8 };
    Grid to = *target_grid, from = *source_grid;
    if (to.step == 1 && from.pitch == 1 && from.step != 0 && rows >= 8 && length >= 8) {
        NAMED(turn)(&to, &from, rows, length);
        return;
    }
    if (length < SHORT_ROW && length < rows) {
        NAMED(move)
        (&(Grid){to.start, to.step, to.pitch}, &(Grid){from.start, from.step, from.pitch}, length,
         rows);
        return;
    }
    Bits *target = (Bits *)to.start;
    const Bits *source = (const Bits *)from.start;
    switch (to.step == 1 ? from.step : INT64_MAX) {
    case 1: EACH_ROW(memcpy(target, source, (size_t)length * sizeof(Bits))); break;
    case 0: GATHER_ROWS(0); break;
    case -1: GATHER_ROWS(-1); break;
    case 2: GATHER_ROWS(2); break;
    case 3: GATHER_ROWS(3); break;
    default:
        EACH_ROW(_Pragma("GCC unroll 4") for (int64_t i = 0; i < length; i++) target[i * to.step] =
                     source[i * from.step]);
    }
}

#undef Bits
#undef NAMED
