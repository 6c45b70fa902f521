/* scope.c: what names mean. */
#include "front/c/builtin/builtin.h"
#include "front/c/cxx/cxx.h"

typedef struct {
    const Scope *scope;
    const Spelling *name;
} Key;

Scope *scope_create(Parser *parser, ScopeKind kind, Scope *parent) {
    Scope *scope = ARENA_NEW(parser->arena, Scope);
    *scope = (Scope){.kind = kind, .parent = parent, .prefix = parent ? parent->prefix : ""};
    scope->is_library = parent && parent->is_library;
    scope->is_templated = kind == SCOPE_TEMPLATE || (parent && parent->is_templated);
    scope->has_packs = parent && parent->has_packs;
    scope->is_pattern = parent && parent->is_pattern;
    return scope;
}

void scope_open(Parser *parser) {
    parser->scope = scope_create(parser, SCOPE_BLOCK, parser->scope);
}

void scope_close(Parser *parser) {
    parser->scope = parser->scope->parent;
}

Scope *scope_around(Scope *scope, ScopeKind kind) {
    while (scope && scope->kind != kind)
        scope = scope->parent;
    return scope;
}

Symbol *scope_find_here(const Parser *parser, const Scope *scope, const Spelling *name) {
    return scope->last && name->is_declared
               ? map_get(&parser->symbols, &(Key){scope, name}, sizeof(Key))
               : NULL;
}

Symbol *scope_declare_in(Parser *parser, Scope *scope, const Token *name, SymbolKind kind) {
    Spelling *spelling = name->spelling;
    void **entry = map_place(parser->arena, &parser->symbols, &(Key){scope, spelling}, sizeof(Key));
    const Symbol *earlier = *entry;
    /* In C++, a variable or a function may hide a class of its own name. */
    bool hides_class = earlier && earlier->kind == SYMBOL_TYPE && kind != SYMBOL_TYPE &&
                       is_cuda(parser) && earlier->type->record && earlier->type->record->tag &&
                       earlier->type->record->tag->spelling == spelling;
    if (earlier && !hides_class && earlier->kind != SYMBOL_SKIPPED)
        FAIL(parser, name->place, "'%s' is already declared in this scope", text_of(name));
    Symbol symbol = {.kind = kind,
                     .name = spelling,
                     .scope = scope,
                     .previous = scope->last,
                     .declared_at = parser->token};
    scope->last = *entry = arena_copy(parser->arena, &symbol, sizeof symbol);
    scope->has_packs |= kind == SYMBOL_PACK;
    spelling->is_declared = true;
    spelling->names_value |=
        kind == SYMBOL_VARIABLE || kind == SYMBOL_VALUE || kind == SYMBOL_FIELD;
    spelling->names_template |= kind == SYMBOL_TEMPLATE;
    parser->last_name.start = NULL;
    return *entry;
}

Symbol *scope_declare(Parser *parser, const Token *name, SymbolKind kind) {
    return scope_declare_in(parser, parser->scope, name, kind);
}

void scope_bind(Parser *parser, const Token *name, const Symbol *symbol) {
    Symbol *own = scope_declare(parser, name, symbol->kind), copy = *symbol;
    copy.name = own->name;
    copy.scope = own->scope;
    copy.previous = own->previous;
    copy.declared_at = own->declared_at;
    if (copy.kind == SYMBOL_FUNCTION)
        copy.functions.capacity = copy.functions.count; /* so that adding to it copies it */
    *own = copy;
}

void add_overloads(Parser *parser, FunctionList *functions, const Symbol *symbol) {
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        return;
    size_t before = functions->count;
    spend(parser, (before / 8 + 1) * symbol->functions.count);
    LIST_EACH (function, &symbol->functions) {
        size_t i = 0;
        while (i < before && functions->items[i] != *function)
            i++;
        if (i == before)
            LIST_PUSH(parser->arena, functions, *function);
    }
}

/* Functions gather. Otherwise the first stays. */
static const Symbol *merge(Parser *parser, const Symbol *first, const Symbol *second) {
    if (!first || !second || first->kind != SYMBOL_FUNCTION || first == second)
        return first ? first : second;
    Symbol *both = arena_copy(parser->arena, first, sizeof *first);
    both->functions = (FunctionList){0};
    add_overloads(parser, &both->functions, first);
    add_overloads(parser, &both->functions, second);
    return both;
}

bool scope_is_inside(const Scope *scope, const Scope *outer) {
    while (scope && scope != outer)
        scope = scope->parent;
    return scope != NULL;
}

/* Whether the `using namespace` that joins them comes after the body being parsed. */
static bool is_used_later(const Parser *parser, const Scope *scope, const Scope *used) {
    const Scope *key[] = {scope, used};
    const Token *directive = map_get(&parser->directives, key, sizeof key);
    return directive && parser->body && scope->kind == SCOPE_NAMESPACE && directive > parser->token;
}

static const Symbol *search(Parser *parser, Scope *scope, const Spelling *name, bool stays_inside) {
    if (scope->visit == parser->visit)
        return NULL;
    scope->visit = parser->visit;
    const Symbol *found = scope_find_here(parser, scope, name);
    if (!scope->imports.count || (found && scope->kind != SCOPE_NAMESPACE))
        return found;
    spend(parser, scope->imports.count);
    nest(parser);
    LIST_EACH (import, &scope->imports) {
        bool is_directive = (*import)->kind == SCOPE_NAMESPACE;
        if (!is_directive || !stays_inside ||
            (scope_is_inside(*import, scope) && !is_used_later(parser, scope, *import)))
            found = merge(parser, found, search(parser, *import, name, false));
    }
    unnest(parser);
    return found;
}

const Symbol *scope_find_in(Parser *parser, Scope *scope, const Spelling *name) {
    parser->visit++;
    return search(parser, scope, name, false);
}

/* C++ settles a plain name where it is written, and here bodies and templates are parsed later. By
 * then a scope may have gained the name, or a base that has it. */
static bool is_out_of_sight(Parser *parser, const Scope *scope, const Symbol *symbol,
                            bool is_outside_body) {
    if (scope->kind == SCOPE_CLASS) {
        LIST_EACH (base, &scope->dependent_bases)
            if (symbol->scope->type &&
                base_distance(parser, (*base)->type, symbol->scope->type, &(uint64_t){0}) >= 0)
                return true;
        return false;
    }
    return parser->body && parser->prelude != parser && symbol->scope == scope &&
           !scope->is_library &&
           (scope->kind == SCOPE_NAMESPACE || (scope->kind == SCOPE_BLOCK && is_outside_body)) &&
           symbol->declared_at > parser->token;
}

/* A name that is out of sight serves if there is no other. */
static const Symbol *find_nearest(Parser *parser, const Spelling *name) {
    const Symbol *found = NULL, *unseen = NULL;
    bool is_outside_body = false;
    size_t steps = 0;
    parser->visit++;
    for (Scope *scope = parser->scope; scope && !found; scope = scope->parent, steps++) {
        found = search(parser, scope, name, true);
        if (found && is_out_of_sight(parser, scope, found, is_outside_body)) {
            unseen = unseen ? unseen : found;
            found = NULL;
        }
        is_outside_body |= scope->kind == SCOPE_CLASS;
    }
    spend(parser, steps);
    return found ? found : unseen;
}

/* What `using namespace` brings from elsewhere hides nothing, so it is searched last. */
static const Symbol *find_declared(Parser *parser, const Spelling *name) {
    const Symbol *found = find_nearest(parser, name);
    if (found && (found->kind != SYMBOL_FUNCTION || found->scope->kind != SCOPE_NAMESPACE))
        return found;
    for (const Scope *scope = parser->scope; scope; scope = scope->parent)
        LIST_EACH (import, &scope->imports)
            if ((*import)->kind == SCOPE_NAMESPACE && !is_used_later(parser, scope, *import))
                found = merge(parser, found, scope_find_in(parser, *import, name));
    return found;
}

const Symbol *scope_find_whole(Parser *parser, const Token *name) {
    Spelling *spelling = name->spelling;
    const Symbol *symbol = spelling->is_declared ? find_declared(parser, spelling) : NULL;
    if (!symbol && library_load(parser, name))
        symbol = find_declared(parser, spelling);
    return symbol ? symbol : builtin_symbol(parser, parser->language, name);
}

const Symbol *scope_find(Parser *parser, const Token *name) {
    const Symbol *symbol = scope_find_whole(parser, name);
    return symbol && symbol->kind == SYMBOL_PACK && symbol->pack->current ? symbol->pack->current
                                                                          : symbol;
}

const char *qualified_title(Parser *parser, const Scope *scope, const Token *name) {
    return *scope->prefix ? arena_format(parser->arena, "%.*s%s", MAX_TITLE_LENGTH, scope->prefix,
                                         text_of(name))
                          : text_of(name);
}

const Token *make_name(Parser *parser, const char *text, SourcePlace place) {
    Token *token = ARENA_NEW(parser->arena, Token);
    *token = (Token){.spelling = spelling_of(parser->spellings, text, strlen(text)),
                     .place = place,
                     .kind = TOKEN_NAME};
    return token;
}
