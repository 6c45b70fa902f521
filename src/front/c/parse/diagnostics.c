/* diagnostics.c: printf and assert. */
#include "front/c/parse/expressions.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PRINTED_VALUES = 32, MAX_FIELD_WIDTH = 4096 };

/* A call of printf, as its format is rewritten for an IrPrint. */
typedef struct {
    Parser *parser;
    SourcePlace place;
    const char *next; /* in the format */
    ExprList arguments;
    size_t used;
    Text format;
    ExprList values;
    unsigned value_count; /* with each of a vector's lanes */
} Printing;

typedef struct {
    const char *start;     /* its '%' */
    Text prefix;           /* from the '%' to the precision */
    const char *narrowing; /* "h", "hh" or "" */
    bool is_long;
    unsigned lanes;
    char letter;
} Conversion;

static int length_so_far(const Printing *printing, const Conversion *conversion) {
    return (int)(printing->next - conversion->start);
}

static Expr *next_argument(Printing *printing, const Conversion *conversion) {
    if (printing->used == printing->arguments.count)
        FAIL(printing->parser, printing->place,
             "printf has no argument for the '%.*s' in its format",
             length_so_far(printing, conversion), conversion->start);
    return decay(printing->parser, printing->arguments.items[printing->used++]);
}

/* A width or a precision. */
static void read_size(Printing *printing, Conversion *conversion) {
    long size = 0;
    if (*printing->next == '*') {
        printing->next++;
        size = require_integer_constant(printing->parser, next_argument(printing, conversion),
                                        "a width or precision given by '*'");
    } else if (strspn(printing->next, "0123456789")) {
        char *end;
        size = strtol(printing->next, &end, 10);
        printing->next = end;
    }
    if (size > MAX_FIELD_WIDTH || size < -MAX_FIELD_WIDTH)
        FAIL(printing->parser, printing->place, "a width or precision may be at most %d",
             MAX_FIELD_WIDTH);
    text_format(&conversion->prefix, "%.0ld", size);
}

static Conversion read_conversion(Printing *printing) {
    Conversion conversion = {printing->next, {.arena = printing->parser->arena}, "", false, 1, 0};
    size_t flags = 1 + strspn(printing->next + 1, "-+ #0");
    text_add_chars(&conversion.prefix, printing->next, flags);
    printing->next += flags;
    read_size(printing, &conversion);
    if (*printing->next == '.') {
        text_add_chars(&conversion.prefix, printing->next++, 1);
        read_size(printing, &conversion);
    }
    if (*printing->next == 'v' && !is_cuda(printing->parser)) {
        char *end;
        conversion.lanes = (unsigned)strtoul(printing->next + 1, &end, 10);
        printing->next = end;
    }
    size_t modifiers = strspn(printing->next, "hlzjt");
    conversion.is_long = modifiers > 0 && *printing->next != 'h';
    if (modifiers > 0 && strspn(printing->next, "h") == modifiers)
        conversion.narrowing = modifiers == 1 ? "h" : "hh";
    printing->next += modifiers;
    conversion.letter = *printing->next;
    printing->next += conversion.letter != '\0';
    if (!conversion.letter || !strchr("diouxXcfFeEgGaAsp", conversion.letter))
        FAIL(printing->parser, printing->place, "printf has no conversion '%.*s'",
             length_so_far(printing, &conversion), conversion.start);
    return conversion;
}

/* What the conversion needs that `type` is not, or NULL. */
static const char *unmet_need(const Conversion *conversion, const Type *type) {
    if (conversion->letter == 'p')
        return type->kind == TYPE_POINTER ? NULL : "a pointer";
    if (conversion->letter == 's')
        return type->kind == TYPE_POINTER && type_size(type->element) == 1 ? NULL : "a string";
    bool wants_float = strchr("fFeEgGaA", conversion->letter);
    if (!type_is_numeric(type) || dtype_is_float(type->dtype) != wants_float)
        return wants_float ? "a float or a double" : "an integer";
    if (type_lanes(type) != conversion->lanes)
        return conversion->lanes == 1 ? "a scalar" : "a vector of that width";
    return NULL;
}

/* A 64-bit value is printed whole even by %d, since that is what its writer meant. */
static Dtype printed_dtype(const Conversion *conversion, Dtype dtype) {
    if (dtype_is_float(dtype))
        return dtype;
    if (conversion->letter == 'c')
        return DTYPE_I32;
    return conversion->is_long || dtype == DTYPE_POINTER ? DTYPE_I64 : dtype_promoted(dtype);
}

static void add_conversion(Printing *printing) {
    Parser *parser = printing->parser;
    Conversion conversion = read_conversion(printing);
    Expr *argument = next_argument(printing, &conversion);
    const Type *type = argument->type;
    const char *need = unmet_need(&conversion, type);
    if (need)
        FAIL(parser, argument->place, "printf's '%.*s' needs %s, but this is '%s'",
             length_so_far(printing, &conversion), conversion.start, need,
             TYPE_NAME(parser, decayed_type(parser, type)));
    if (strncmp(conversion.start, "%s", 2) == 0 && string_literal_of(argument)) {
        text_add_to_format(&printing->format, string_literal_of(argument));
        return;
    }
    printing->value_count += conversion.lanes;
    if (printing->value_count > MAX_PRINTED_VALUES)
        FAIL(parser, argument->place, "one printf may print at most %d values", MAX_PRINTED_VALUES);
    LIST_PUSH(parser->arena, &printing->values,
              convert(parser, argument,
                      with_dtype(parser, type, printed_dtype(&conversion, type->dtype))));
    for (unsigned lane = 0; lane < conversion.lanes; lane++)
        text_format(&printing->format, "%s%s%s%c", lane ? "," : "", text_string(&conversion.prefix),
                    strchr("diouxX", conversion.letter) ? conversion.narrowing : "",
                    conversion.letter);
}

Expr *parse_printf(Parser *parser, const Token *name) {
    Printing printing = {.parser = parser,
                         .arguments = parse_arguments(parser),
                         .used = 1,
                         .format = {.arena = parser->arena}};
    size_t count = printing.arguments.count;
    printing.place = count ? printing.arguments.items[0]->place : name->place;
    printing.next = count ? string_literal_of(printing.arguments.items[0]) : NULL;
    if (!printing.next)
        FAIL(parser, printing.place, "printf's format must be a string literal");
    while (*printing.next) {
        size_t plain = strncmp(printing.next, "%%", 2) == 0 ? 2 : strcspn(printing.next, "%");
        text_add_chars(&printing.format, printing.next, plain);
        printing.next += plain;
        if (plain == 0)
            add_conversion(&printing);
    }
    if (printing.used < count)
        FAIL(parser, printing.arguments.items[printing.used]->place,
             "printf's format has no conversion for this argument");

    Expr *print = make_node(parser, EXPR_PRINT, &type_void, name->place, printing.values.count,
                            printing.values.items);
    print->text = keep_text(parser, text_string(&printing.format));
    /* CUDA's gives the number of arguments, and OpenCL's gives 0 for success. */
    Expr *result = make_integer(parser, type_scalar(DTYPE_I32),
                                is_cuda(parser) ? (int64_t)count - 1 : 0, name->place);
    return make_node(parser, EXPR_SEQUENCE, result->type, name->place, 2,
                     (Expr *[]){print, result});
}

/* The text between two parentheses: as written, unless a macro made them. */
static const char *source_between(Parser *parser, const Token *opening, const Token *closing) {
    const SourceFile *file = opening->place.file;
    uint32_t from = opening->place.offset, to = closing->place.offset;
    if (file && file->text && file == closing->place.file && from < to && file->text[from] == '(' &&
        opening->place.line == closing->place.line)
        return arena_string(parser->arena, file->text + from + 1, to - from - 1);
    Text text = {.arena = parser->arena};
    for (const Token *token = opening + 1; token < closing; token++)
        text_format(&text, "%s%s", text.length && token->follows_space ? " " : "", text_of(token));
    return text_string(&text);
}

Expr *parse_assert(Parser *parser, const Token *name) {
    const Token *opening = parser->token;
    if (!parser->asserts) {
        parser->token = after_group(parser, opening);
        return convert(parser, make_integer(parser, type_scalar(DTYPE_I32), 0, name->place),
                       &type_void);
    }
    advance(parser);
    Expr *condition = convert_to_condition(parser, parse_expression(parser));
    expect(parser, ')');
    Expr *check = make_node(parser, EXPR_ASSERT, &type_void, name->place, 1, &condition);
    check->text = keep_text(parser, source_between(parser, opening, parser->token - 1));
    return check;
}
