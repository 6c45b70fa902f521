/* scope.c: what names mean. A Spelling points at its innermost symbol, so a look-up is direct. */
#include "front/c/builtin/builtin.h"

#include <string.h>

size_t scope_open(Parser *parser) {
    parser->scope++;
    return parser->symbols.count;
}

void scope_forget(Parser *parser, size_t mark) {
    while (parser->symbols.count > mark) {
        const Symbol *symbol = parser->symbols.items[--parser->symbols.count];
        symbol->name->symbol = symbol->shadowed;
    }
}

void scope_close(Parser *parser, size_t mark) {
    scope_forget(parser, mark);
    parser->scope--;
}

static const Function *current_function(const Parser *parser) {
    return parser->body ? parser->body->function : NULL;
}

Symbol *scope_find_here(const Parser *parser, const Spelling *name) {
    return name->symbol && name->symbol->scope == parser->scope ? name->symbol : NULL;
}

Symbol *scope_declare(Parser *parser, const Token *name, SymbolKind kind) {
    if (scope_find_here(parser, name->spelling))
        FAIL(parser, name->place, "'%s' is already declared in this scope", text_of(name));
    Symbol *symbol = ARENA_NEW(parser->arena, Symbol);
    *symbol = (Symbol){.kind = kind,
                       .name = name->spelling,
                       .shadowed = name->spelling->symbol,
                       .scope = parser->scope,
                       .owner = current_function(parser)};
    name->spelling->symbol = symbol;
    LIST_PUSH(parser->arena, &parser->symbols, symbol);
    return symbol;
}

const Symbol *scope_find(Parser *parser, const Token *name) {
    /* A body may be parsed in the middle of its caller's, whose locals it must not see. */
    const Symbol *symbol = name->spelling->symbol;
    while (symbol && symbol->owner && symbol->owner != current_function(parser))
        symbol = symbol->shadowed;
    return symbol ? symbol : builtin_symbol(parser, parser->language, name);
}

const Token *make_name(Parser *parser, const char *text, SourcePlace place) {
    Token *token = ARENA_NEW(parser->arena, Token);
    *token = (Token){.spelling = spelling_of(parser->spellings, text, strlen(text)),
                     .place = place,
                     .kind = TOKEN_NAME};
    return token;
}
