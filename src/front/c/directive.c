/* directive.c: reads the open files, obeying their directives. */
#include "front/c/literal.h"
#include "front/c/preprocessor.h"

#include <stdlib.h>
#include <string.h>

static bool opens_directive(const Token *token) {
    return token->starts_line && token_is(token, "#");
}

static void read_rest_of_line(Preprocessor *preprocessor) {
    Lexer *lexer = &current_file(preprocessor)->lexer;
    preprocessor->line.count = 0;
    while (!lexer_line_ended(lexer)) {
        Token token = lexer_next(lexer);
        if (preprocessor->line.count == MAX_TOKENS)
            source_fail(preprocessor->arena, token.place,
                        "the directive is too large: over %d tokens", MAX_TOKENS);
        LIST_PUSH(preprocessor->arena, &preprocessor->line, token);
    }
}

static void open_line(Preprocessor *preprocessor, const Token *directive) {
    const TokenList *line = &preprocessor->line;
    expand_open(preprocessor, line,
                line->count ? line->items[line->count - 1].place : directive->place);
}

static Spelling *named_macro(const Preprocessor *preprocessor, const Token *directive) {
    const TokenList *line = &preprocessor->line;
    if (line->count == 0 || line->items[0].kind != TOKEN_NAME)
        source_fail(preprocessor->arena, directive->place, "expected a macro name after #%s",
                    directive->spelling->text);
    return line->items[0].spelling;
}

static bool opens_conditional(const Token *directive) {
    return token_is(directive, "if") || token_is(directive, "ifdef") ||
           token_is(directive, "ifndef");
}

static bool ends_group(const Token *directive) {
    return token_is(directive, "endif") || token_is(directive, "else") ||
           token_is(directive, "elif") || token_is(directive, "elifdef") ||
           token_is(directive, "elifndef");
}

static bool test_passes(Preprocessor *preprocessor, const Token *directive) {
    if (token_is(directive, "else"))
        return true;
    if (strstr(directive->spelling->text, "def")) {
        bool is_defined = macro_find(preprocessor, named_macro(preprocessor, directive)) != NULL;
        return is_defined != (strstr(directive->spelling->text, "ndef") != NULL);
    }
    open_line(preprocessor, directive);
    bool holds = condition_holds(preprocessor);
    expand_close(preprocessor);
    return holds;
}

static Conditional *innermost_conditional(const Preprocessor *preprocessor) {
    size_t count = preprocessor->conditionals.count;
    return count > current_file(preprocessor)->outer_conditionals
               ? &preprocessor->conditionals.items[count - 1]
               : NULL;
}

static void check_conditionals_closed(const Preprocessor *preprocessor) {
    const Conditional *unclosed = innermost_conditional(preprocessor);
    if (unclosed)
        source_fail(preprocessor->arena, unclosed->place, "unterminated #if: it has no #endif");
}

/* Returns the name of the directive that ends the group. */
static Token skip_group(Preprocessor *preprocessor) {
    Lexer *lexer = &current_file(preprocessor)->lexer;
    for (size_t depth = 0;;) {
        Token token = lexer_next(lexer);
        if (token.kind == TOKEN_END)
            check_conditionals_closed(preprocessor);
        if (!opens_directive(&token) || lexer_line_ended(lexer))
            continue;
        Token directive = lexer_next(lexer);
        if (depth == 0 && ends_group(&directive))
            return directive;
        depth += opens_conditional(&directive);
        depth -= token_is(&directive, "endif");
    }
}

/* Moves on to the first group that is taken, or past the #endif. */
static void choose_group(Preprocessor *preprocessor, Token directive) {
    Conditional *conditional = innermost_conditional(preprocessor);
    if (!conditional)
        source_fail(preprocessor->arena, directive.place, "#%s without #if",
                    directive.spelling->text);
    while (!token_is(&directive, "endif")) {
        if (conditional->has_else)
            source_fail(preprocessor->arena, directive.place, "#%s after #else",
                        directive.spelling->text);
        conditional->has_else = token_is(&directive, "else");
        if (!conditional->was_taken && test_passes(preprocessor, &directive)) {
            conditional->was_taken = true;
            return;
        }
        directive = skip_group(preprocessor);
        read_rest_of_line(preprocessor);
    }
    preprocessor->conditionals.count--;
}

static _Noreturn void raise_error(Preprocessor *preprocessor, const Token *directive) {
    Text message = {.arena = preprocessor->arena};
    LIST_EACH (token, &preprocessor->line) {
        text_add(&message, token->follows_space ? " " : "");
        text_add(&message, token->spelling->text);
    }
    source_fail(preprocessor->arena, directive->place, "#error%.1000s", text_string(&message));
}

static void renumber_lines(Preprocessor *preprocessor, Token number) {
    const char *digits = number.spelling->text;
    unsigned long line = strtoul(digits, NULL, 10);
    if (number.kind != TOKEN_NUMBER || digits[strspn(digits, "0123456789")] || line > INT32_MAX)
        source_fail(preprocessor->arena, number.place, "expected a line number after #line");
    Lexer *lexer = &current_file(preprocessor)->lexer;
    lexer_number_next_line(lexer, (uint32_t)line);

    Token name = expand_next(preprocessor);
    if (name.kind == TOKEN_STRING) {
        SourceFile *renamed = arena_copy(preprocessor->lasting, lexer->file, sizeof *renamed);
        renamed->name = literal_string(preprocessor->lasting, &name, &(size_t){0});
        lexer->file = renamed;
    }
}

typedef struct PushedMacro {
    Macro *macro;
    struct PushedMacro *below;
} PushedMacro;

static void push_or_pop_macro(Preprocessor *preprocessor, const Token *quoted_name, bool pushes) {
    size_t length;
    const char *text = literal_string(preprocessor->arena, quoted_name, &length);
    Spelling *name = spelling_of(preprocessor->spellings, text, length);
    void **top = map_place(preprocessor->arena, &preprocessor->pushed_macros, text, length);
    PushedMacro *pushed = *top;
    if (pushes) {
        *top = arena_copy(preprocessor->arena, &(PushedMacro){name->macro, pushed}, sizeof *pushed);
    } else if (pushed) {
        name->macro = pushed->macro;
        *top = pushed->below;
    }
}

/* From after the parenthesis of pack(), pack(n), pack(push, n) or pack(pop). */
static void set_packing(Preprocessor *preprocessor, const Token *words, size_t count) {
    if (token_is(words, "push"))
        LIST_PUSH(preprocessor->arena, &preprocessor->pushed_packings, preprocessor->packing);
    else if (token_is(words, "pop") && preprocessor->pushed_packings.count)
        preprocessor->packing =
            preprocessor->pushed_packings.items[--preprocessor->pushed_packings.count];
    else if (count == 1)
        preprocessor->packing = 0;
    for (size_t i = 0; i < count; i++)
        if (words[i].kind == TOKEN_NUMBER)
            preprocessor->packing = (uint8_t)strtoul(words[i].spelling->text, NULL, 0);
}

/* All others are hints, or are for the host's compiler. */
void obey_pragma(Preprocessor *preprocessor, const Token *words, size_t count) {
    if (count == 3 && token_is(&words[1], "FP_CONTRACT"))
        preprocessor->never_fuses = token_is(&words[2], "OFF");
    if (count > 2 && token_is(words, "pack"))
        set_packing(preprocessor, words + 2, count - 2);
    IncludedFile *included = current_file(preprocessor)->included;
    if (count == 1 && token_is(words, "once") && included)
        included->is_once = true;
    if (count == 4 && words[2].kind == TOKEN_STRING &&
        (token_is(words, "push_macro") || token_is(words, "pop_macro")))
        push_or_pop_macro(preprocessor, &words[2], token_is(words, "push_macro"));
}

/* Returns false for a directive that is not one of those whose line has its macros expanded. */
static bool obey_expanding(Preprocessor *preprocessor, const Token *directive) {
    bool is_known = true;
    open_line(preprocessor, directive);
    if (token_is(directive, "include"))
        include_header(preprocessor);
    else if (token_is(directive, "line"))
        renumber_lines(preprocessor, expand_next(preprocessor));
    else if (directive->kind == TOKEN_NUMBER) /* as in the output of `cc -E` */
        renumber_lines(preprocessor, *directive);
    else
        is_known = false;
    expand_close(preprocessor);
    return is_known;
}

static void obey(Preprocessor *preprocessor, Token directive) {
    read_rest_of_line(preprocessor);
    if (token_is(&directive, "define")) {
        macro_define(preprocessor, directive.place, &preprocessor->line);
    } else if (token_is(&directive, "undef")) {
        named_macro(preprocessor, &directive)->macro = preprocessor->undefined;
    } else if (opens_conditional(&directive)) {
        LIST_PUSH(preprocessor->arena, &preprocessor->conditionals,
                  (Conditional){.place = directive.place});
        choose_group(preprocessor, directive);
    } else if (ends_group(&directive)) {
        choose_group(preprocessor, directive);
    } else if (token_is(&directive, "pragma")) {
        obey_pragma(preprocessor, preprocessor->line.items, preprocessor->line.count);
    } else if (token_is(&directive, "error")) {
        raise_error(preprocessor, &directive);
    } else if (!token_is(&directive, "warning") && !token_is(&directive, "ident") &&
               !obey_expanding(preprocessor, &directive)) {
        source_fail(preprocessor->arena, directive.place, "unknown directive #%.100s",
                    directive.spelling->text);
    }
}

Token directive_next_token(Preprocessor *preprocessor) {
    for (;;) {
        Lexer *lexer = &current_file(preprocessor)->lexer;
        Token token = lexer_next(lexer);
        if (token.kind == TOKEN_END) {
            check_conditionals_closed(preprocessor);
            if (preprocessor->files.count == 1)
                return token;
            preprocessor->files.count--;
        } else if (!opens_directive(&token)) {
            return token;
        } else if (!lexer_line_ended(lexer)) {
            obey(preprocessor, lexer_next(lexer));
        }
    }
}
