/* prelude_rows.h: follows prelude_access.h, with the tiles of rows.c. A 64-bit element takes two
 * columns. */

/* clang-format off */
typedef struct {
    I32 columns[LANES];
    uint32_t starts[LANES];
} Tile;

#define UNROLLED _Pragma("GCC unroll 16") for
#define OUTLINED static __attribute__((noinline, unused))

INLINE void transpose(I32 *vectors) {
    UNROLLED (int round = 1; round < LANES; round *= 2) {
        I64 zipped[LANES / 2];
        UNROLLED (int i = 0; i < LANES / 2; i++)
            zipped[i] = join_halves(vectors[i], vectors[i + LANES / 2]);
        UNROLLED (int i = 0; i < LANES / 2; i++)
            vectors[2 * i] = (I32)zipped[i].low, vectors[2 * i + 1] = (I32)zipped[i].high;
    }
}

#define DEFINE_TILES(Element, Word, size) \
    OUTLINED void get_tile_##Element(Tile *tile, const Element *elements) { \
        I32 vectors[LANES]; \
        UNROLLED (int i = 0; i < LANES; i++) { \
            const Word *row = (const Word *)(elements + tile->starts[i]); \
            __builtin_prefetch((const char *)row + 128); \
            vectors[i] = get_run_##Word(row); \
        } \
        transpose(vectors); \
        UNROLLED (int i = 0; i < LANES; i++) \
            tile->columns[i] = vectors[i]; \
    } \
    OUTLINED void put_tile_##Element(Tile *tile, Element *elements, uint64_t on, unsigned count) { \
        BOOL filled = lanes_of((1U << count * sizeof(Element) / sizeof(Word)) - 1); \
        transpose(tile->columns); \
        for (; on; on &= on - 1) { \
            Element *row = elements + tile->starts[__builtin_ctzll(on)]; \
            __builtin_prefetch((char *)row + 128); \
            put_run_##size(row, filled, tile->columns[__builtin_ctzll(on)]); \
        } \
    }
DEFINE_TILES(int8_t, int8_t, 8) DEFINE_TILES(uint8_t, uint8_t, 8)
DEFINE_TILES(int16_t, int16_t, 16) DEFINE_TILES(uint16_t, uint16_t, 16)
DEFINE_TILES(uint32_t, uint32_t, 32) DEFINE_TILES(uint64_t, uint32_t, 32)

#define column_I32(tile, k) (tile)->columns[k]
#define column_I64(tile, k) join_halves((tile)->columns[2 * (k)], (tile)->columns[2 * (k) + 1])
#define set_column_I32(tile, k, x) ((tile)->columns[k] = (x))
#define set_column_I64(tile, k, x) split_halves(x, &(tile)->columns[2 * (k)], &(tile)->columns[2 * (k) + 1])
    /* clang-format on */
