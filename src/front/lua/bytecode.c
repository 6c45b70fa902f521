#include "front/lua/bytecode.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>

enum { VERSION = 0x54, ABSOLUTE_LINE = -0x80, LONGEST_CHUNK_NAME = 40 };

enum {
    TAG_NIL = 0,
    TAG_FALSE = 1,
    TAG_TRUE = 17,
    TAG_INTEGER = 3,
    TAG_FLOAT = 19,
    TAG_SHORT_STRING = 4,
    TAG_LONG_STRING = 20,
};

typedef struct {
    Arena *arena;
    const char *next, *end;
} Reader;

static void require(const Reader *reader, bool holds) {
    if (!holds)
        arena_fail(reader->arena, ERROR_SOURCE, "this function's bytecode is damaged");
}

static const void *take(Reader *reader, size_t size) {
    require(reader, size <= (size_t)(reader->end - reader->next));
    reader->next += size;
    return reader->next - size;
}

static uint8_t read_byte(Reader *reader) {
    return *(const uint8_t *)take(reader, 1);
}

/* Seven bits to a byte, highest first. The last byte has its top bit set. */
static int read_count(Reader *reader) {
    for (int count = 0;;) {
        uint8_t byte = read_byte(reader);
        require(reader, count <= INT_MAX >> 7);
        count = count << 7 | (byte & 0x7F);
        if (byte & 0x80)
            return count;
    }
}

static const char *read_string(Reader *reader) {
    size_t size = (size_t)read_count(reader);
    return size ? arena_string(reader->arena, take(reader, size - 1), size - 1) : NULL;
}

static IrScalar read_number(Reader *reader) {
    IrScalar number;
    memcpy(&number, take(reader, sizeof number), sizeof number);
    return number;
}

static void read_header(Reader *reader) {
    static const char signature[] = "\x1bLua", layout[] = "\0\x19\x93\r\n\x1a\n\4\10\10";
    require(reader, !memcmp(take(reader, sizeof signature - 1), signature, sizeof signature - 1));
    int version = read_byte(reader);
    if (version != VERSION)
        arena_fail(reader->arena, ERROR_SOURCE,
                   "Lua kernels are compiled from the bytecode of Lua 5.4, and this is Lua %d.%d: "
                   "write the kernel in CUDA C or OpenCL C",
                   version >> 4, version & 0xF);
    if (memcmp(take(reader, sizeof layout - 1), layout, sizeof layout - 1) != 0 ||
        read_number(reader).i64 != 0x5678 || read_number(reader).f64 != 370.5)
        arena_fail(reader->arena, ERROR_SOURCE,
                   "Lua kernels need a standard Lua 5.4, with 64-bit integers and double floats");
    read_byte(reader); /* the count of upvalues, which comes again later */
}

static LuaLiteral read_literal(Reader *reader) {
    int tag = read_byte(reader);
    switch (tag) {
    case TAG_NIL: return (LuaLiteral){.kind = LITERAL_NIL};
    case TAG_FALSE:
    case TAG_TRUE: return (LuaLiteral){.kind = LITERAL_BOOLEAN, .value.bits = tag == TAG_TRUE};
    case TAG_INTEGER: return (LuaLiteral){.kind = LITERAL_INTEGER, .value = read_number(reader)};
    case TAG_FLOAT: return (LuaLiteral){.kind = LITERAL_FLOAT, .value = read_number(reader)};
    default: {
        const char *text = read_string(reader);
        require(reader, text && (tag == TAG_SHORT_STRING || tag == TAG_LONG_STRING));
        return (LuaLiteral){.kind = LITERAL_STRING, .text = text};
    }
    }
}

/* Each instruction has a step from the line before, or else the next of the absolute lines. */
static void read_lines(Reader *reader, Prototype *prototype) {
    int count = read_count(reader);
    const int8_t *steps = take(reader, (size_t)count);
    int absolute_count = read_count(reader);
    prototype->is_stripped = count == 0;
    prototype->lines = ARENA_ARRAY(reader->arena, uint32_t, (size_t)prototype->length);
    uint32_t line = prototype->first_line;
    for (int i = 0; i < prototype->length; i++) {
        if (i < count && steps[i] == ABSOLUTE_LINE) {
            require(reader, absolute_count-- > 0 && read_count(reader) == i);
            line = (uint32_t)read_count(reader);
        } else if (i < count) {
            line += (uint32_t)steps[i];
        }
        prototype->lines[i] = line;
    }
    require(reader, absolute_count == 0);
}

static void read_names(Reader *reader, Prototype *prototype) {
    for (int left = read_count(reader); left > 0; left--) {
        LocalName local = {.name = read_string(reader)};
        local.start = read_count(reader);
        local.end = read_count(reader);
        LIST_PUSH(reader->arena, &prototype->locals, local);
    }
    for (int left = read_count(reader); left > 0; left--)
        LIST_PUSH(reader->arena, &prototype->upvalue_names, read_string(reader));
}

/* As Lua's own messages name a chunk. */
static const char *chunk_name(Arena *arena, const char *source) {
    if (!source || !strcmp(source, "=?"))
        return "<stripped function>";
    if (*source == '=' || *source == '@')
        return source + 1;
    size_t shown = strcspn(source, "\r\n");
    shown = shown < LONGEST_CHUNK_NAME ? shown : LONGEST_CHUNK_NAME;
    return arena_format(arena, "[string \"%.*s%s\"]", (int)shown, source,
                        source[shown] ? "..." : "");
}

static Prototype *read_function(Reader *reader) {
    enum { BYTES_PER_UPVALUE = 3 };
    Prototype *prototype = ARENA_NEW(reader->arena, Prototype);
    prototype->file.name = chunk_name(reader->arena, read_string(reader));
    prototype->first_line = (uint32_t)read_count(reader);
    read_count(reader); /* its last line */
    prototype->parameter_count = read_byte(reader);
    prototype->is_vararg = read_byte(reader);
    prototype->register_count = read_byte(reader);
    prototype->length = read_count(reader);
    require(reader, prototype->length > 0);
    size_t code_size = (size_t)prototype->length * sizeof *prototype->code;
    prototype->code = arena_copy(reader->arena, take(reader, code_size), code_size);
    for (int left = read_count(reader); left > 0; left--)
        LIST_PUSH(reader->arena, &prototype->constants, read_literal(reader));
    take(reader, (size_t)read_count(reader) * BYTES_PER_UPVALUE);
    for (int left = read_count(reader); left > 0; left--)
        read_function(reader); /* a kernel makes no closures, so these are only passed over */
    read_lines(reader, prototype);
    read_names(reader, prototype);
    return prototype;
}

static void find_loops(const Reader *reader, Prototype *prototype) {
    prototype->starts_loop = ARENA_ARRAY(reader->arena, bool, (size_t)prototype->length);
    for (int i = 0; i < prototype->length; i++) {
        Bytecode instruction = prototype_instruction(prototype, i);
        if (instruction.opcode != OP_JMP || instruction.jump >= 0)
            continue;
        require(reader, i + 1 + instruction.jump >= 0);
        prototype->starts_loop[i + 1 + instruction.jump] = true;
    }
}

const Prototype *prototype_read(Arena *arena, const char *dump, size_t size) {
    Reader reader = {arena, dump, dump + size};
    read_header(&reader);
    Prototype *prototype = read_function(&reader);
    find_loops(&reader, prototype);
    return prototype;
}

Bytecode prototype_instruction(const Prototype *prototype, int position) {
    uint32_t word = prototype->code[position];
    Bytecode instruction = {.opcode = (Opcode)(word & 0x7F),
                            .a = (int)(word >> 7 & 0xFF),
                            .k = word >> 15 & 1,
                            .b = (int)(word >> 16 & 0xFF),
                            .c = (int)(word >> 24),
                            .bx = (int)(word >> 15),
                            .ax = (int)(word >> 7)};
    /* A signed operand is stored with half its greatest value added. */
    instruction.signed_b = instruction.b - 0x7F;
    instruction.signed_c = instruction.c - 0x7F;
    instruction.signed_bx = instruction.bx - 0xFFFF;
    instruction.jump = instruction.ax - 0xFFFFFF;
    return instruction;
}

/* The locals in scope fill the lowest registers, in the order of their declarations. */
const LocalName *prototype_local(const Prototype *prototype, int slot, int position) {
    LIST_EACH (local, &prototype->locals) {
        if (local->start > position)
            break;
        if (position < local->end && slot-- == 0)
            return local->name && *local->name != '(' ? local : NULL;
    }
    return NULL;
}
