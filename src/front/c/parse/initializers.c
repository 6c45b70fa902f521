/* initializers.c: lists in braces, with their designators and the inner braces that C lets go. */
#include "front/c/parse/parser.h"

/* An array, record or vector that is being filled, and which of its parts is next. */
typedef struct {
    const Type *type;
    uint64_t offset, next;
} Level;

typedef struct {
    Parser *parser;
    LIST(Level) levels; /* the first is the one that the braces belong to */
    ExprList values;
    LIST(uint64_t) offsets;
    uint64_t filled_bytes, length;
    bool has_designators;
} Filling;

static bool has_parts(const Type *type) {
    return type_is_aggregate(type) || type->kind == TYPE_VECTOR;
}

static Level *innermost(const Filling *filling) {
    return &filling->levels.items[filling->levels.count - 1];
}

static bool is_full(const Level *level) {
    const Type *type = level->type;
    if (type->record)
        return level->next >= type->record->members.count;
    return type->count > 0 && level->next >= type->count;
}

static Level next_part(const Level *level) {
    const Type *type = level->type;
    if (!type->record)
        return (Level){type->element, level->offset + level->next * type_size(type->element), 0};
    const Member *member = &type->record->members.items[level->next];
    return (Level){member->type, level->offset + member->offset, 0};
}

static void descend(Filling *filling) {
    LIST_PUSH(filling->parser->arena, &filling->levels, next_part(innermost(filling)));
}

/* Moves past the part that was just filled. */
static void step(Filling *filling) {
    const Level *outermost = filling->levels.items;
    if (outermost->next >= filling->length)
        filling->length = outermost->next + 1;
    for (;; filling->levels.count--) {
        Level *level = innermost(filling);
        const Record *record = level->type->record;
        level->next = record && record->is_union ? record->members.count : level->next + 1;
        if (filling->levels.count == 1 || !is_full(level))
            return;
    }
}

static void designate_element(Filling *filling) {
    Parser *parser = filling->parser;
    Level *level = innermost(filling);
    Expr *index = parse_conditional(parser);
    int64_t position = require_integer_constant(parser, index, "a designator");
    level->next = (uint64_t)position;
    if (level->type->kind != TYPE_ARRAY || position < 0 || is_full(level))
        FAIL(parser, index->place, "'%s' has no element %lld", TYPE_NAME(parser, level->type),
             (long long)position);
    make_array_type(parser, level->type->element, level->next + 1, index->place);
    expect(parser, ']');
}

static void designate_member(Filling *filling, const Token *name) {
    Parser *parser = filling->parser;
    for (;; descend(filling)) {
        Level *level = innermost(filling);
        const Record *record = level->type->record;
        /* This fails unless there is such a member or component. */
        const Expr *part = make_member(
            parser, make_node(parser, EXPR_OLD_VALUE, level->type, name->place, 0, NULL), name);
        level->next = record ? record_find(record, name->spelling)->position : part->lanes[0];
        if (!record || record->members.items[level->next].name)
            return;
    }
}

static void parse_designators(Filling *filling) {
    Parser *parser = filling->parser;
    filling->has_designators = true;
    filling->levels.count = 1;
    for (;; descend(filling)) {
        if (accept_token(parser, '['))
            designate_element(filling);
        else if (accept_token(parser, '.'))
            designate_member(filling, expect_name(parser));
        if (!at(parser, '[') && !at(parser, '.'))
            break;
    }
    expect(parser, '=');
}

static void add_value(Filling *filling, uint64_t offset, Expr *value) {
    LIST_PUSH(filling->parser->arena, &filling->values, value);
    LIST_PUSH(filling->parser->arena, &filling->offsets, offset);
    filling->filled_bytes += type_size(value->type);
}

static Expr *finish_vector(const Filling *filling, const Type *type, SourcePlace place) {
    Expr *lanes[MAX_LANES];
    for (unsigned i = 0; i < type_lanes(type); i++)
        lanes[i] = make_integer(filling->parser, type->element, type->is_dim3, place);
    for (size_t i = 0; i < filling->values.count; i++)
        lanes[filling->offsets.items[i] / type_size(type->element)] = filling->values.items[i];
    return make_node(filling->parser, EXPR_VECTOR, type, place, type->count, lanes);
}

static Expr *finish(const Filling *filling, const Type *type, SourcePlace place) {
    Parser *parser = filling->parser;
    if (type->kind == TYPE_VECTOR)
        return finish_vector(filling, type_unqualified(parser->arena, type), place);
    if (type->kind == TYPE_ARRAY && type->count == 0) {
        if (filling->length == 0)
            FAIL(parser, place, "an array needs at least one element");
        type = make_array_type(parser, type->element, filling->length, place);
    }
    Expr *expr = make_node(parser, EXPR_AGGREGATE, type, place, filling->values.count,
                           filling->values.items);
    expr->offsets = filling->offsets.items;
    expr->has_gaps = filling->has_designators || filling->filled_bytes < type_size(type);
    return expr;
}

static bool takes_string(const Type *type, const Expr *value) {
    return type->kind == TYPE_ARRAY && type_is_integer(type->element) &&
           type_size(type->element) == 1 && value->kind == EXPR_VARIABLE &&
           string_literal_of(value);
}

static Expr *spell_out(Parser *parser, const Type *array, const Expr *string) {
    const char *text = string_literal_of(string);
    Filling filling = {.parser = parser, .length = string->type->count};
    if (array->count > 0 && filling.length > array->count + 1)
        FAIL(parser, string->place, "this string is too long for '%s'", TYPE_NAME(parser, array));
    for (uint64_t i = 0; i + 1 < filling.length; i++)
        add_value(&filling, i, make_integer(parser, array->element, text[i], string->place));
    return finish(&filling, array, string->place);
}

static Expr *initialize_with(Parser *parser, const Type *type, Expr *value) {
    if (takes_string(type, value))
        return spell_out(parser, type, value);
    if (type->kind == TYPE_ARRAY)
        FAIL(parser, value->place, "an array is initialised with a list in braces, as in {1, 2}");
    return convert_implicitly(parser, value, type, "in an initialiser");
}

static void require_room(const Filling *filling, SourcePlace place) {
    if (is_full(innermost(filling)))
        FAIL(filling->parser, place, "too many initialisers for '%s'",
             TYPE_NAME(filling->parser, innermost(filling)->type));
}

/* A value that does not suit the next part starts on that part's own parts. */
static void place_value(Filling *filling, Expr *value) {
    for (;; descend(filling)) {
        require_room(filling, value->place);
        Level part = next_part(innermost(filling));
        bool is_whole = part.type->kind == TYPE_ARRAY ? takes_string(part.type, value)
                                                      : type_same(part.type, value->type);
        if (is_whole || !has_parts(part.type)) {
            add_value(filling, part.offset, initialize_with(filling->parser, part.type, value));
            step(filling);
            return;
        }
    }
}

static void parse_item(Filling *filling) {
    Parser *parser = filling->parser;
    if (at(parser, '[') || at(parser, '.'))
        parse_designators(filling);
    if (!at(parser, '{')) {
        place_value(filling, parse_assignment(parser));
        return;
    }
    require_room(filling, parser->token->place);
    Level part = next_part(innermost(filling));
    add_value(filling, part.offset, parse_initializer(parser, part.type));
    step(filling);
}

static Filling start_filling(Parser *parser, const Type *type) {
    Filling filling = {.parser = parser};
    LIST_PUSH(parser->arena, &filling.levels, (Level){.type = type});
    return filling;
}

/* Braces around a single value: a scalar, a string, or a struct or vector to be copied. */
static bool holds_whole_value(Parser *parser, const Type *type) {
    if (!has_parts(type))
        return true;
    if (parser->token->kind == TOKEN_STRING)
        return type->kind == TYPE_ARRAY && type->element->kind == TYPE_SCALAR;
    const Symbol *symbol = is_identifier(parser->token) ? scope_find(parser, parser->token) : NULL;
    return symbol && symbol->kind == SYMBOL_VARIABLE && keyword_of(peek(parser)) == '}' &&
           type->kind != TYPE_ARRAY && type_same(symbol->variable->type, type);
}

static Expr *make_zero(Parser *parser, const Type *type, SourcePlace place) {
    if (type->kind == TYPE_REFERENCE)
        FAIL(parser, place, "a reference must be given something to refer to");
    return has_parts(type) ? finish(&(Filling){.parser = parser}, type, place)
                           : make_integer(parser, type, 0, place);
}

static Expr *parse_list(Parser *parser, const Type *type, SourcePlace place) {
    if (at(parser, '}'))
        return make_zero(parser, type, place);
    if (holds_whole_value(parser, type)) {
        Expr *value = parse_initializer(parser, type);
        accept_token(parser, ',');
        return value;
    }
    Filling filling = start_filling(parser, type);
    do
        parse_item(&filling);
    while (accept_token(parser, ',') && !at(parser, '}'));
    return finish(&filling, type, place);
}

Expr *parse_initializer(Parser *parser, const Type *type) {
    if (!at(parser, '{'))
        return initialize_with(parser, type, parse_assignment(parser));
    SourcePlace place = advance(parser)->place;
    if (type->kind != TYPE_ARRAY)
        require_complete(parser, type, place, "this list");
    nest(parser);
    Expr *value = parse_list(parser, type, place);
    unnest(parser);
    if (!accept_token(parser, '}'))
        fail_expected(parser, "',' or '}'");
    return value;
}

Expr *parse_construction(Parser *parser, const Type *type) {
    SourcePlace place = parser->token->place;
    ExprList arguments = parse_arguments(parser);
    if (arguments.count == 1 && !(type->is_dim3 && arguments.items[0]->type->kind == TYPE_SCALAR))
        return type->kind == TYPE_REFERENCE
                   ? initialize_with(parser, type, arguments.items[0])
                   : convert_explicitly(parser, arguments.items[0], type, place);
    require_complete(parser, type, place, "this value");
    if (arguments.count == 0)
        return make_zero(parser, type, place);
    if (!type->is_dim3)
        FAIL(parser, place, "'%s' has no constructor; list its parts in braces%s",
             TYPE_NAME(parser, type),
             type->kind == TYPE_VECTOR ? ", or use make_ and its name" : "");
    Filling filling = start_filling(parser, type);
    LIST_EACH (argument, &arguments)
        place_value(&filling, *argument);
    return finish(&filling, type, place);
}
