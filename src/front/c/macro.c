/* macro.c: macros' definitions. */
#include "front/c/preprocessor.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const Token *at, *end;
    SourcePlace place; /* of the last token read */
    Macro *macro;
    Map parameters; /* from name to position */
} Definition;

static bool accept(Definition *definition, const char *text) {
    if (definition->at == definition->end || !token_is(definition->at, text))
        return false;
    definition->place = definition->at++->place;
    return true;
}

static Spelling *expect_name(Definition *definition, const char *what) {
    if (definition->at != definition->end)
        definition->place = definition->at->place;
    if (definition->at == definition->end || definition->at->kind != TOKEN_NAME)
        source_fail(definition->arena, definition->place, "expected %s", what);
    return definition->at++->spelling;
}

static void add_parameter(Definition *definition, const char *name) {
    void **place = map_place(definition->arena, &definition->parameters, name, strlen(name));
    if (*place)
        source_fail(definition->arena, definition->place, "two macro parameters are named '%s'",
                    name);
    *place = arena_copy(definition->arena, &definition->macro->parameter_count, sizeof(uint32_t));
    definition->macro->parameter_count++;
}

static void read_parameters(Definition *definition) {
    Macro *macro = definition->macro;
    macro->kind = MACRO_FUNCTION;
    if (accept(definition, ")"))
        return;
    do {
        bool is_nameless = accept(definition, "...");
        add_parameter(definition, is_nameless ? "__VA_ARGS__"
                                              : expect_name(definition, "a parameter name")->text);
        macro->is_variadic = is_nameless || accept(definition, "...");
    } while (!macro->is_variadic && accept(definition, ","));
    if (!accept(definition, ")"))
        source_fail(definition->arena, definition->place,
                    "expected ')' after the macro's parameters");
}

/* Reads the name and any parameters. */
static Spelling *read_head(Definition *definition) {
    Spelling *name = expect_name(definition, "a macro name");
    if (strcmp(name->text, "defined") == 0)
        source_fail(definition->arena, definition->place, "'defined' cannot be a macro's name");
    definition->macro = ARENA_NEW(definition->arena, Macro);
    definition->macro->kind = MACRO_OBJECT;
    if (definition->at != definition->end && !definition->at->follows_space &&
        accept(definition, "("))
        read_parameters(definition);
    return name;
}

static Piece read_piece(Definition *definition) {
    Piece piece = {.token = *definition->at};
    piece.is_stringized = definition->macro->kind == MACRO_FUNCTION && accept(definition, "#");
    if (definition->at != definition->end) {
        const Token *token = definition->at++;
        const uint32_t *parameter =
            map_get(&definition->parameters, token->spelling->text, token->spelling->length);
        if (parameter) {
            piece.kind = PIECE_PARAMETER;
            piece.parameter = *parameter;
        } else if (definition->macro->is_variadic && token_is(token, "__VA_OPT__")) {
            piece.kind = PIECE_OPTIONAL;
        }
    }
    if (piece.is_stringized && piece.kind == PIECE_TOKEN)
        source_fail(definition->arena, piece.token.place,
                    "'#' must be followed by a macro parameter");
    return piece;
}

/* The `)` that closes the `(` just read. */
static const Token *find_closing(const Definition *definition) {
    size_t depth = 1;
    for (const Token *token = definition->at; token != definition->end; token++) {
        if (token_is(token, "__VA_OPT__"))
            source_fail(definition->arena, token->place, "__VA_OPT__ cannot be nested");
        depth += token_is(token, "(");
        depth -= token_is(token, ")");
        if (depth == 0)
            return token;
    }
    source_fail(definition->arena, definition->place, "unterminated __VA_OPT__");
}

static void read_body(Definition *definition);

static void read_optional(Definition *definition) {
    Macro *macro = definition->macro;
    size_t first = macro->body.count;
    if (!accept(definition, "("))
        source_fail(definition->arena, definition->at[-1].place, "expected '(' after __VA_OPT__");
    Definition contents = *definition;
    contents.end = find_closing(definition);
    read_body(&contents);
    definition->at = contents.end + 1;
    macro->body.items[first - 1].length = (uint32_t)(macro->body.count - first);
}

static void read_body(Definition *definition) {
    Macro *macro = definition->macro;
    bool is_first = true, pastes = false;
    while (definition->at != definition->end && !accept(definition, "##")) {
        size_t position = macro->body.count;
        Piece piece = read_piece(definition);
        piece.token.follows_space &= !is_first;
        piece.pastes_left = pastes;
        LIST_PUSH(definition->arena, &macro->body, piece);
        if (piece.kind == PIECE_OPTIONAL)
            read_optional(definition);
        for (pastes = is_first = false; accept(definition, "##");)
            pastes = true;
        macro->body.items[position].pastes_right = pastes;
    }
    if (pastes || definition->at != definition->end)
        source_fail(definition->arena, definition->place, "'##' needs a token on each side");
}

static Definition definition_of(Arena *arena, SourcePlace place, const TokenList *tokens) {
    const Token *end = tokens->count ? tokens->items + tokens->count : tokens->items;
    return (Definition){.arena = arena, .at = tokens->items, .end = end, .place = place};
}

void macro_define(Preprocessor *preprocessor, SourcePlace place, const TokenList *tokens) {
    Definition definition = definition_of(preprocessor->arena, place, tokens);
    Spelling *name = read_head(&definition);
    read_body(&definition);
    name->macro = definition.macro;
}

static TokenList tokens_of(Preprocessor *preprocessor, const char *origin, const char *text) {
    SourceFile *file = ARENA_NEW(preprocessor->arena, SourceFile);
    *file = (SourceFile){origin, text, strlen(text)};
    Lexer lexer = lexer_open(preprocessor->spellings, file);
    TokenList tokens = {0};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        LIST_PUSH(preprocessor->arena, &tokens, token);
    return tokens;
}

/* The name and the value are read apart, so that neither can reach outside its place. */
void macro_define_for_user(Preprocessor *preprocessor, const SourceDefine *define) {
    Arena *arena = preprocessor->arena;
    const char *origin = arena_format(arena, "defines[\"%.100s\"]", define->name);
    TokenList head = tokens_of(preprocessor, origin, define->name);
    TokenList body = tokens_of(preprocessor, origin, define->value);
    if (head.count == 0)
        arena_fail(arena, ERROR_SOURCE, "%s: expected a macro name", origin);

    Definition definition = definition_of(arena, head.items->place, &head);
    Spelling *name = read_head(&definition);
    if (definition.at != definition.end)
        source_fail(arena, definition.at->place, "expected only a macro name");
    Definition value = definition_of(arena, definition.place, &body);
    definition.at = value.at;
    definition.end = value.end;
    read_body(&definition);
    name->macro = definition.macro;
}

static void define_predefined(Preprocessor *preprocessor, const char *text) {
    TokenList tokens = tokens_of(preprocessor, "predefined", text);
    /* C has no literals for these two; literal.c reads the names as numbers. */
    for (size_t i = 1; i < tokens.count; i++)
        if (token_is(&tokens.items[i], "INFINITY") || token_is(&tokens.items[i], "NAN"))
            tokens.items[i].kind = TOKEN_NUMBER;
    macro_define(preprocessor, (SourcePlace){0}, &tokens);
}

/* Defining every built-in macro ahead would take longer than compiling a small kernel. */
static void look_up(Preprocessor *preprocessor, Spelling *name) {
    static const char *const changing[] = {
        [MACRO_LINE] = "__LINE__", [MACRO_FILE] = "__FILE__", [MACRO_COUNTER] = "__COUNTER__"};
    name->macro = preprocessor->undefined;
    for (MacroKind kind = MACRO_LINE; kind <= MACRO_COUNTER; kind++)
        if (strcmp(name->text, changing[kind]) == 0)
            name->macro = arena_copy(preprocessor->arena, &(Macro){.kind = kind}, sizeof(Macro));
    const char *text = predefined_macro(preprocessor->language, name);
    if (text)
        define_predefined(preprocessor, text);
}

Macro *macro_find(Preprocessor *preprocessor, Spelling *name) {
    if (!name->macro)
        look_up(preprocessor, name);
    return name->macro == preprocessor->undefined ? NULL : name->macro;
}
