/* initializers.c: lists in braces, with their designators and the inner braces that C lets go. */
#include "front/c/cxx/cxx.h"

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
    bool has_designators, has_bits;
    Map reached; /* for a type with defaults: whether a part is begun or given whole */
} Filling;

static bool has_parts(const Type *type) {
    return type->record ? !type->record->has_constructors
                        : type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR;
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
        const Expr *part =
            make_member(parser, make_placeholder(parser, level->type, name->place), name);
        const Member *member = record ? record_find(record, name->spelling) : NULL;
        if (record && !member)
            FAIL(parser, name->place, "'%s' is not one of this type's own data members",
                 text_of(name));
        level->next = member ? member->position : part->lanes[0];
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
    filling->has_bits |= value->kind == EXPR_BITS;
}

static const char begun[] = "begun", given[] = "given";

static void **state_of(Filling *filling, uint64_t offset, size_t depth) {
    const uint64_t key[] = {offset, depth};
    return map_place(filling->parser->arena, &filling->reached, key, sizeof key);
}

static Expr *fit_into_part(Parser *parser, const Level *level, Expr *value) {
    const Record *record = level->type->record;
    if (!record || !record->members.items[level->next].bits.width)
        return value;
    Expr *bits = make_node(parser, EXPR_BITS, value->type, value->place, 1, &value);
    bits->bits = record->members.items[level->next].bits;
    return bits;
}

/* Gives the next part its value. */
static void fill_part(Filling *filling, Expr *value) {
    uint64_t offset = next_part(innermost(filling)).offset;
    add_value(filling, offset, fit_into_part(filling->parser, innermost(filling), value));
    if (type_runs_to_start(filling->levels.items[0].type)) {
        for (size_t i = 0; i < filling->levels.count; i++)
            *state_of(filling, filling->levels.items[i].offset, i) = (void *)begun;
        *state_of(filling, offset, filling->levels.count) = (void *)given;
    }
    step(filling);
}

/* In C++, what a list leaves out need not be zero. */
static void fill_defaults(Filling *filling, Level level, size_t depth, SourcePlace place) {
    Parser *parser = filling->parser;
    const Record *record = level.type->record;
    if (!type_runs_to_start(level.type) ||
        (record && record->is_union && *state_of(filling, level.offset, depth)))
        return;
    for (; !is_full(&level); level.next++) {
        Level part = next_part(&level);
        const void *state = *state_of(filling, part.offset, depth + 1);
        if (!type_is_complete(part.type))
            continue;
        spend(parser, 50);
        if (state == begun)
            fill_defaults(filling, part, depth + 1, place);
        if (state)
            continue;
        Expr *value = record
                          ? parse_member_default(parser, record, &record->members.items[level.next])
                          : NULL;
        if (value || type_runs_to_start(part.type))
            add_value(filling, part.offset,
                      value ? fit_into_part(parser, &level, value)
                            : make_zero(parser, part.type, place));
    }
}

static Expr *finish_vector(const Filling *filling, const Type *type, SourcePlace place) {
    Expr *lanes[MAX_LANES];
    for (unsigned i = 0; i < type_lanes(type); i++)
        lanes[i] =
            make_integer(filling->parser, type->element, type->variant == VARIANT_DIM3, place);
    for (size_t i = 0; i < filling->values.count; i++)
        lanes[filling->offsets.items[i] / type_size(type->element)] = filling->values.items[i];
    return make_node(filling->parser, EXPR_VECTOR, type, place, type->count, lanes);
}

static Expr *finish(Filling *filling, const Type *type, SourcePlace place) {
    Parser *parser = filling->parser;
    if (type->kind == TYPE_VECTOR)
        return finish_vector(filling, type_unqualified(parser->arena, type), place);
    if (type->kind == TYPE_ARRAY && type->count == 0) {
        if (filling->length == 0)
            FAIL(parser, place, "an array needs at least one element");
        type = make_array_type(parser, type->element, filling->length, place);
    }
    fill_defaults(filling, (Level){.type = type}, 0, place);
    refuse_destructor(parser, type, place);
    Expr *expr = make_node(parser, EXPR_AGGREGATE, type, place, filling->values.count,
                           filling->values.items);
    expr->offsets = filling->offsets.items;
    expr->has_gaps =
        filling->has_designators || filling->has_bits || filling->filled_bytes < type_size(type);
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
    if (type->kind == TYPE_ARRAY && value->kind != EXPR_BRACES)
        FAIL(parser, value->place, "an array is initialised with a list in braces, as in {1, 2}");
    return convert_implicitly(parser, value, type, "in an initialiser");
}

static void require_room(const Filling *filling, SourcePlace place) {
    const Level *level = innermost(filling);
    if (is_full(level) || !type_is_complete(next_part(level).type))
        FAIL(filling->parser, place, "too many initialisers for '%s'",
             TYPE_NAME(filling->parser, innermost(filling)->type));
}

/* A value that does not suit the next part starts on that part's own parts. */
static void place_value(Filling *filling, Expr *value) {
    for (;; descend(filling)) {
        require_room(filling, value->place);
        Level part = next_part(innermost(filling));
        bool is_whole = part.type->kind == TYPE_ARRAY
                            ? takes_string(part.type, value)
                            : type_same(part.type, value->type) ||
                                  (value->type->record &&
                                   conversion_fit(filling->parser, value, part.type) != FIT_NONE);
        if (is_whole || !has_parts(part.type) || value->kind == EXPR_BRACES) {
            fill_part(filling, initialize_with(filling->parser, part.type, value));
            return;
        }
    }
}

static void parse_item(Filling *filling) {
    Parser *parser = filling->parser;
    bool is_element = at(parser, '[') && (!is_cuda(parser) || peek(parser)->kind == TOKEN_NUMBER ||
                                          keyword_of(after_group(parser, parser->token)) == '=');
    if (is_element || at(parser, '.'))
        parse_designators(filling);
    if (!at(parser, '{')) {
        place_value(filling, parse_assignment(parser));
        return;
    }
    require_room(filling, parser->token->place);
    fill_part(filling, parse_initializer(parser, next_part(innermost(filling)).type));
}

static Filling start_filling(Parser *parser, const Type *type) {
    Filling filling = {.parser = parser};
    LIST_PUSH(parser->arena, &filling.levels, (Level){.type = type});
    return filling;
}

/* Braces around a single scalar or string. */
static bool holds_whole_value(const Parser *parser, const Type *type) {
    return !has_parts(type) || (parser->token->kind == TOKEN_STRING && type->kind == TYPE_ARRAY &&
                                type->element->kind == TYPE_SCALAR);
}

Expr *make_zero(Parser *parser, const Type *type, SourcePlace place) {
    if (type->kind == TYPE_REFERENCE)
        FAIL(parser, place, "a reference must be given something to refer to");
    if (type->kind == TYPE_VOID)
        return convert(parser, make_integer(parser, type_scalar(DTYPE_I32), 0, place), type);
    if (!type_is_aggregate(type) && type->kind != TYPE_VECTOR)
        return make_integer(parser, type, 0, place);
    Expr *value = type_is_complete(type) ? default_value(parser, type, place) : NULL;
    if (!value)
        return finish(&(Filling){.parser = parser}, type, place);
    Expr *constructed = value;
    while (constructed->kind == EXPR_REPEAT)
        constructed = constructed->operands[0];
    constructed->clears = true;
    return value;
}

Expr *make_aggregate(Parser *parser, const Type *type, ExprList values, SourcePlace place) {
    Filling filling = start_filling(parser, type);
    LIST_EACH (value, &values)
        place_value(&filling, *value);
    return finish(&filling, type, place);
}

/* A lone struct or vector of the list's own type is copied. Otherwise it gives NULL. */
static Expr *parse_first_item(Filling *filling, const Type *type) {
    Parser *parser = filling->parser;
    if (type->kind == TYPE_ARRAY || at(parser, '[') || at(parser, '.') || at(parser, '{')) {
        parse_item(filling);
        return NULL;
    }
    Expr *value = parse_assignment(parser);
    if (at(parser, '}') && value->type->kind == type->kind &&
        standard_fit(parser, value, type) != FIT_NONE)
        return initialize_with(parser, type, value);
    place_value(filling, value);
    return NULL;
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
    do {
        for (Expansion item = expansion_at(parser, false); expansion_next(parser, &item);) {
            Expr *copy = NULL;
            if (filling.values.count)
                parse_item(&filling);
            else
                copy = parse_first_item(&filling, type);
            if (copy)
                return copy;
        }
    } while (accept_token(parser, ',') && !at(parser, '}'));
    return finish(&filling, type, place);
}

Expr *parse_initializer(Parser *parser, const Type *type) {
    if (!at(parser, '{'))
        return initialize_with(parser, type, parse_assignment(parser));
    SourcePlace place = parser->token->place;
    if (type->kind != TYPE_ARRAY)
        require_complete(parser, type, place, "this list");
    bool in_angles = parser->in_angles;
    Expr *value;
    nest(parser);
    parser->in_angles = false;
    if (type->kind == TYPE_REFERENCE &&
        (type->variant || type->element->qualifiers & QUALIFIER_CONST) &&
        !(is_identifier(peek(parser)) && keyword_of(parser->token + 2) == '}')) {
        value = make_address(parser, parse_initializer(parser, type->element), place);
    } else if (list_element(type)) {
        value = parse_initializer_list(parser, type);
    } else if (type->record && type->record->has_constructors) {
        value = parse_constructor_list(parser, type);
    } else {
        advance(parser);
        value = parse_list(parser, type, place);
        if (!accept_token(parser, '}'))
            fail_expected(parser, "',' or '}'");
    }
    parser->in_angles = in_angles;
    unnest(parser);
    return value;
}

Expr *parse_typed_list(Parser *parser, const Type *type) {
    Expr *value = parse_initializer(parser, type);
    return type->kind == TYPE_REFERENCE ? make_dereference(parser, value, value->place)
                                        : make_new_value(parser, value);
}

Expr *parse_braces_as(Parser *parser, const Expr *braces, const Type *type) {
    const Token *next = parser->token;
    parser->token = braces->braces;
    Expr *value = parse_initializer(parser, type);
    parser->token = next;
    return value;
}

Expr *parse_construction(Parser *parser, const Type *type) {
    SourcePlace place = parser->token->place;
    ExprList arguments = parse_arguments(parser);
    if (arguments.count == 1)
        return type->kind == TYPE_REFERENCE
                   ? initialize_with(parser, type, arguments.items[0])
                   : convert_explicitly(parser, arguments.items[0], type, place);
    if (type->kind != TYPE_VOID)
        require_complete(parser, type, place, "this value");
    if (type->record)
        return construct(parser, type, arguments, place);
    if (arguments.count == 0)
        return make_zero(parser, type, place);
    if (type->variant != VARIANT_DIM3)
        FAIL(parser, place, "'%s' has no constructor; list its parts in braces%s",
             TYPE_NAME(parser, type),
             type->kind == TYPE_VECTOR ? ", or use make_ and its name" : "");
    return make_aggregate(parser, type, arguments, place);
}
