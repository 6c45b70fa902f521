/* canvas.c: a picture to draw on, and to save as a PNG file. */
#include "bind/private/private.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_easy_font.h>
#include <stb/stb_image_write.h>
#pragma GCC diagnostic pop

#define CLASS "gpu.canvas"

enum { CHANNELS = 3, LONGEST_SIDE = 4096, TEXT_SCALE = 2, MOST_STROKES = 32 };

typedef struct {
    int width, height;
    uint8_t pixels[];
} Canvas;

static Canvas *check_self(lua_State *L) {
    return luaL_checkudata(L, 1, CLASS);
}

/* Near enough to the canvas to convert to an int, even if it was NaN. */
static double check_coordinate(lua_State *L, int index) {
    return fmin(fmax(luaL_checknumber(L, index), -LONGEST_SIDE), 2 * LONGEST_SIDE);
}

static void blend(Canvas *canvas, int x, int y, lua_Integer colour, double opacity) {
    if (x < 0 || y < 0 || x >= canvas->width || y >= canvas->height || opacity <= 0)
        return;
    uint8_t *pixel = canvas->pixels + CHANNELS * ((size_t)y * canvas->width + x);
    for (int channel = 0; channel < CHANNELS; channel++) {
        double change = (double)(colour >> 8 * (CHANNELS - 1 - channel) & 0xFF) - pixel[channel];
        pixel[channel] = (uint8_t)lround(pixel[channel] + fmin(opacity, 1) * change);
    }
}

static void fill(Canvas *canvas, double left, double top, double right, double bottom,
                 lua_Integer colour) {
    for (int y = (int)lround(top); y < lround(bottom); y++)
        for (int x = (int)lround(left); x < lround(right); x++)
            blend(canvas, x, y, colour, 1);
}

static int handle_fill(lua_State *L) {
    fill(check_self(L), check_coordinate(L, 2), check_coordinate(L, 3), check_coordinate(L, 4),
         check_coordinate(L, 5), luaL_checkinteger(L, 6));
    return 0;
}

/* A pixel is covered as far as its centre lies within the radius of the segment. */
static int handle_line(lua_State *L) {
    Canvas *canvas = check_self(L);
    double x = check_coordinate(L, 2), y = check_coordinate(L, 3);
    double across = check_coordinate(L, 4) - x, down = check_coordinate(L, 5) - y;
    double reach = fabs(check_coordinate(L, 6)) + 0.5, square = across * across + down * down;
    lua_Integer colour = luaL_checkinteger(L, 7);
    for (int row = (int)(fmin(y, y + down) - reach); row <= fmax(y, y + down) + reach; row++) {
        double dy = row + 0.5 - y;
        double first = down ? fmin(fmax((dy - reach) / down, 0), 1) * across : 0;
        double last = down ? fmin(fmax((dy + reach) / down, 0), 1) * across : across;
        for (int column = (int)(x + fmin(first, last) - reach);
             column <= x + fmax(first, last) + reach; column++) {
            double dx = column + 0.5 - x;
            double along = square ? fmin(fmax((dx * across + dy * down) / square, 0), 1) : 0;
            blend(canvas, column, row, colour,
                  reach - hypot(dx - along * across, dy - along * down));
        }
    }
    return 0;
}

/* The font has only ASCII. Any other character is one question mark. */
static void glyph_for(unsigned char byte, char glyph[2]) {
    enum { CONTINUES = 0x80 };
    glyph[0] = (char)(byte >= ' ' && byte <= '~' ? byte : (byte & 0xC0) == CONTINUES ? 0 : '?');
    glyph[1] = '\0';
}

static int handle_measure(lua_State *L) {
    lua_Integer width = 0;
    for (const char *text = luaL_checkstring(L, 2); *text; text++) {
        char glyph[2];
        glyph_for((unsigned char)*text, glyph);
        width += TEXT_SCALE * stb_easy_font_width(glyph);
    }
    lua_pushinteger(L, width);
    return 1;
}

static int handle_text(lua_State *L) {
    Canvas *canvas = check_self(L);
    double x = round(check_coordinate(L, 2)), y = round(check_coordinate(L, 3));
    const char *text = luaL_checkstring(L, 4);
    lua_Integer colour = luaL_checkinteger(L, 5);
    bool reads_upward = lua_toboolean(L, 6);
    for (int pen = 0; *text && pen < LONGEST_SIDE; text++) {
        struct {
            float x, y, z, colour;
        } corners[MOST_STROKES][4];
        char glyph[2];
        glyph_for((unsigned char)*text, glyph);
        int strokes = stb_easy_font_print((float)pen, 0, glyph, NULL, corners, sizeof corners);
        for (int i = 0; i < strokes; i++) {
            double left = TEXT_SCALE * corners[i][0].x, right = TEXT_SCALE * corners[i][2].x;
            double top = TEXT_SCALE * corners[i][0].y, bottom = TEXT_SCALE * corners[i][2].y;
            if (reads_upward)
                fill(canvas, x + top, y - right, x + bottom, y - left, colour);
            else
                fill(canvas, x + left, y + top, x + right, y + bottom, colour);
        }
        pen += stb_easy_font_width(glyph);
    }
    return 0;
}

typedef struct {
    const char *path;
    Error error;
    bool is_written;
} Saving;

/* It must not raise, since the encoder's memory would be lost. */
static void write_encoded(void *context, void *bytes, int size) {
    Saving *saving = context;
    saving->is_written = replace_contents(saving->path, bytes, (size_t)size, &saving->error);
}

static int handle_save(lua_State *L) {
    check_files_allowed(L, "saving a picture");
    const Canvas *canvas = check_self(L);
    Saving saving = {.path = check_text(L, 2, "file")};
    if (!stbi_write_png_to_func(write_encoded, &saving, canvas->width, canvas->height, CHANNELS,
                                canvas->pixels, 0))
        error_no_memory(&saving.error);
    if (!saving.is_written)
        raise_error(L, &saving.error);
    return 0;
}

static int new_canvas(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"fill", handle_fill}, {"line", handle_line}, {"measure", handle_measure},
        {"save", handle_save}, {"text", handle_text}, {NULL, NULL},
    };
    lua_Integer width = luaL_checkinteger(L, 1), height = luaL_checkinteger(L, 2);
    luaL_argcheck(L, width > 0 && width <= LONGEST_SIDE, 1, "out of range");
    luaL_argcheck(L, height > 0 && height <= LONGEST_SIDE, 2, "out of range");
    size_t size = (size_t)(CHANNELS * width * height);
    Canvas *canvas = private_object_push(L, CLASS, methods, sizeof *canvas + size);
    *canvas = (Canvas){(int)width, (int)height};
    memset(canvas->pixels, 0xFF, size);
    return 1;
}

const luaL_Reg canvas_functions[] = {{"canvas", new_canvas}, {NULL, NULL}};
