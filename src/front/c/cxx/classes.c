/* classes.c: base classes, and the members that are more than data. */
#include "front/c/cxx/cxx.h"

/* Among the tokens from `token` up to the cursor. */
static bool names_template_parameter(Parser *parser, const Token *token) {
    for (; token < parser->token; token++)
        for (const Scope *scope = parser->scope; scope && scope->is_templated;
             scope = scope->parent)
            if (scope->kind == SCOPE_TEMPLATE && scope_find_here(parser, scope, token->spelling))
                return true;
    return false;
}

static void parse_base(Parser *parser, const Type *whole) {
    const Token *start = parser->token;
    SourcePlace place = start->place;
    while (accept_token(parser, KEYWORD_ACCESS) || specifier_of(parser->token) == SPECIFIER_VIRTUAL)
        if (specifier_of(parser->token) == SPECIFIER_VIRTUAL)
            fail_not_covered(parser, parser->token->place, "virtual base classes");
    const Type *base = type_unqualified(parser->arena, parse_named_class(parser));
    if (base->kind == TYPE_VECTOR)
        fail_not_covered(parser, place, "classes derived from vectors");
    if (!base->record)
        FAIL(parser, place, "a base must be a class, but this is '%s'", TYPE_NAME(parser, base));
    add_member(parser, whole, &(Declarator){.place = place, .type = base},
               (Member){.is_base = true});
    LIST_PUSH(parser->arena, &whole->record->scope->imports, base->record->scope);
    if (names_template_parameter(parser, start))
        LIST_PUSH(parser->arena, &whole->record->scope->dependent_bases, base->record->scope);
    whole->record->lends_padding = true;
}

void start_class(Parser *parser, const Type *whole) {
    if (whole->record->tag)
        scope_declare(parser, whole->record->tag, SYMBOL_TYPE)->type = whole->record->scope->type;
    if (is_word(parser->token, "final"))
        advance(parser);
    if (!accept_token(parser, ':'))
        return;
    do
        for (Expansion item = expansion_at(parser, false); expansion_next(parser, &item);)
            parse_base(parser, whole);
    while (accept_token(parser, ','));
}

bool at_special_member(Parser *parser) {
    if (parser->body)
        return false;
    const Scope *home = home_of(parser->scope, 0);
    const Token *token = parser->token, *owner = home->type ? home->type->record->tag : NULL;
    for (const Token *next; (next = after_qualifier(parser, token)); token = next)
        owner = token;
    if (keyword_of(token) == '~' || keyword_of(token) == KEYWORD_OPERATOR)
        return owner || home->type;
    return owner && token->spelling == owner->spelling && keyword_of(token + 1) == '(' &&
           keyword_of(token + 2) != '*' && keyword_of(token + 2) != '&';
}

static bool is_destructor(const Outline *outline) {
    return outline->name > outline->start && outline->name < outline->end &&
           keyword_of(outline->name - 1) == '~';
}

void note_method(Parser *parser, const Outline *outline) {
    Record *record =
        home_of(parser->scope, 0)->type ? home_of(parser->scope, 0)->type->record : NULL;
    if (outline->flags & SPECIFIER_VIRTUAL)
        fail_not_covered(parser, outline->start->place, "virtual functions");
    if (!record || !outline->parameters || !record->tag ||
        outline->name->spelling != record->tag->spelling)
        return;
    bool is_written = !outline->is_defaulted && keyword_of(outline->end - 2) != KEYWORD_DELETE;
    bool is_run = is_written && !is_host_function(parser, outline);
    record->lends_padding |= is_written;
    if (is_destructor(outline)) {
        const Spelling *name = outline->name->spelling;
        bool is_empty = outline->has_body
                            ? keyword_of(outline->end - 2) == '{'
                            : name->names_empty_destructor && !name->names_full_destructor;
        record->runs_to_end |= is_run && !is_empty;
    } else {
        record->has_constructors |= is_written;
        record->runs_to_start |= is_run;
    }
}

/* A data member gives the class its layout, so it cannot be left out as the others can. */
static bool declares_data(const Outline *outline) {
    int first = keyword_of(outline->start);
    if (outline->parameters || first == KEYWORD_USING || first == KEYWORD_STATIC_ASSERT ||
        outline->flags & (SPECIFIER_STATIC | SPECIFIER_TYPEDEF))
        return false;
    return !outline->is_class || !outline->name ||
           (outline->has_body && keyword_of(outline->end - 2) != '}');
}

void parse_class_member(Parser *parser, const Type *whole) {
    if (at(parser, KEYWORD_ACCESS)) {
        whole->record->lends_padding |= !is_word(advance(parser), "public");
        expect(parser, ':');
        return;
    }
    if (at(parser, KEYWORD_TEMPLATE)) {
        parse_template(parser);
        return;
    }
    Outline outline = outline_declaration(parser, parser->token);
    note_method(parser, &outline);
    if (outline.flags & SPECIFIER_FRIEND && !(outline.parameters && outline.has_body)) {
        parser->token = outline.end;
    } else if (keyword_of(outline.start) == KEYWORD_STATIC_ASSERT) {
        parse_static_assert(parser);
    } else if (declares_data(&outline)) {
        Specifiers specifiers = parse_specifiers(parser);
        parse_fields(parser, whole, &specifiers);
    } else {
        declare_or_skip(parser, &outline);
    }
}

static bool takes_own_class(const Function *function, const Type *whole) {
    return function->type && function->type->count == 1 &&
           type_referred(function->type->parameters[0].type)->record == whole->record;
}

/* What the source declares among a class's constructors, or among its assignments. */
typedef struct {
    bool is_declared, is_written;
    bool forwards; /* a template takes `T &&`, and so may win a copy */
} Copying;

static Copying find_copying(Parser *parser, const Type *whole, const char *name) {
    const Token *word = make_name(parser, name, parser->token->place);
    const Symbol *symbol = scope_find_here(parser, whole->record->scope, word->spelling);
    Copying found = {0};
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        return found;
    LIST_EACH (function, &symbol->functions) {
        const Token *opening = (*function)->type ? NULL : (*function)->template->outline.parameters;
        found.forwards |=
            opening && is_identifier(opening + 1) && keyword_of(opening + 2) == PUNCTUATOR_AND;
        if (!takes_own_class(*function, whole))
            continue;
        found.is_declared = true;
        found.is_written |= !(*function)->is_implicit && !(*function)->is_deleted;
    }
    return found;
}

static void declare_copying(Parser *parser, const Type *whole, const char *name, bool with_move) {
    Arena *arena = parser->arena;
    const Token *word = make_name(parser, name, parser->token->place);
    declare_implicit(parser, whole, word,
                     type_reference(arena, type_qualified(arena, whole, QUALIFIER_CONST), false));
    if (with_move)
        declare_implicit(parser, whole, word, type_reference(arena, whole, true));
}

/* The flags tell whether some part has code to run. */
static void complete_copying(Parser *parser, const Type *whole, bool copies, bool assigns) {
    Copying made = find_copying(parser, whole, CONSTRUCTOR_NAME);
    Copying assigned = find_copying(parser, whole, "operator=");
    copies |= made.forwards;
    assigns |= assigned.forwards;
    if (copies && !made.is_declared)
        declare_copying(parser, whole, CONSTRUCTOR_NAME, !assigned.is_declared);
    if (assigns && !assigned.is_declared)
        declare_copying(parser, whole, "operator=", !made.is_declared);
    whole->record->runs_to_copy = copies || made.is_written;
    whole->record->runs_to_assign = assigns || assigned.is_written;
}

void finish_class(Parser *parser, const Type *whole) {
    Record *record = whole->record;
    bool starts_itself = record->runs_to_start, copies = false, assigns = false;
    LIST_EACH (member, &record->members) {
        const Record *part = type_innermost(member->type)->record;
        record->runs_to_start |= member->fallback != NULL;
        record->lends_padding |= member->fallback != NULL;
        record->has_mutable |= member->is_mutable || (part && part->has_mutable);
        if (!part || record->is_union)
            continue;
        record->runs_to_start |= part->runs_to_start;
        record->runs_to_end |= part->runs_to_end;
        record->lends_padding |= part->lends_padding;
        copies |= part->runs_to_copy;
        assigns |= part->runs_to_assign;
    }
    const Token *constructor = make_name(parser, CONSTRUCTOR_NAME, parser->token->place);
    if (record->runs_to_start && !starts_itself &&
        !scope_find_here(parser, record->scope, constructor->spelling))
        declare_implicit(parser, whole, constructor, NULL);
    complete_copying(parser, whole, copies, assigns);
}

int base_distance(Parser *parser, const Type *derived, const Type *base, uint64_t *offset) {
    if (!derived->record || !base->record)
        return -1;
    if (derived->record == base->record)
        return 0;
    if (parser->prelude != parser)
        complete_type(parser, derived, parser->token->place);
    LIST_EACH (member, &derived->record->members) {
        if (!member->is_base)
            break;
        spend(parser, 1);
        int steps = base_distance(parser, member->type, base, offset);
        if (steps >= 0) {
            *offset += member->offset;
            return steps + 1;
        }
    }
    return -1;
}

Expr *convert_to_base(Parser *parser, Expr *object, const Type *base) {
    Member part = {.type = base->record->scope->type};
    return base_distance(parser, object->type, base, &part.offset) > 0
               ? make_slot(parser, object, &part)
               : object;
}
