/* expand.c: macro replacement.
 *
 * A macro's replacement goes on a stack, from which it is read again before the rest of the file.
 * While it is there the macro is active, and its name, if met, is marked never to expand. */
#include "front/c/preprocessor.h"

#include <string.h>

typedef struct {
    Token name;
    const Macro *macro;
    size_t first_argument; /* in preprocessor->arguments */
    TokenList result;
} Call;

/* Lists are reused, so that memory follows the depth of expansion and not its length. */
static TokenList take_list(Preprocessor *preprocessor) {
    size_t *spare_count = &preprocessor->spare_lists.count;
    return *spare_count ? preprocessor->spare_lists.items[--*spare_count] : (TokenList){0};
}

static void give_back(Preprocessor *preprocessor, TokenList list) {
    list.count = 0;
    if (list.capacity)
        LIST_PUSH(preprocessor->arena, &preprocessor->spare_lists, list);
}

static void spend(Preprocessor *preprocessor, SourcePlace place, size_t work) {
    preprocessor->work += work;
    if (preprocessor->work > MAX_EXPANSION_WORK)
        source_fail(preprocessor->arena, place,
                    "macro expansion is too large: over %d tokens and characters in all",
                    MAX_EXPANSION_WORK);
}

static void append(Preprocessor *preprocessor, TokenList *list, Token token) {
    spend(preprocessor, token.place, 1);
    if (list->count == MAX_TOKENS)
        source_fail(preprocessor->arena, token.place,
                    "macro expansion is too large: over %d tokens", MAX_TOKENS);
    LIST_PUSH(preprocessor->arena, list, token);
}

static void append_all(Preprocessor *preprocessor, TokenList *list, const TokenList *tokens) {
    LIST_EACH (token, tokens)
        append(preprocessor, list, *token);
}

static Replacement *top_replacement(const Preprocessor *preprocessor) {
    size_t count = preprocessor->replacements.count;
    return count ? &preprocessor->replacements.items[count - 1] : NULL;
}

static void pop_replacement(Preprocessor *preprocessor) {
    Replacement *top = &preprocessor->replacements.items[--preprocessor->replacements.count];
    if (top->macro) {
        top->macro->is_active = false;
        give_back(preprocessor, top->tokens);
    }
}

void expand_open(Preprocessor *preprocessor, const TokenList *tokens, SourcePlace end) {
    if (++preprocessor->nesting > MAX_NESTING)
        source_fail(preprocessor->arena, end, "macro calls are nested too deeply: over %d levels",
                    MAX_NESTING);
    Token last = {.spelling = spelling_of(preprocessor->spellings, "", 0), .place = end};
    LIST_PUSH(preprocessor->arena, &preprocessor->replacements,
              (Replacement){.tokens = *tokens, .end = last});
}

void expand_close(Preprocessor *preprocessor) {
    while (preprocessor->replacements.items[preprocessor->replacements.count - 1].macro)
        pop_replacement(preprocessor);
    pop_replacement(preprocessor);
    preprocessor->nesting--;
}

/* Valid until the next read. */
static const Token *peek(Preprocessor *preprocessor) {
    for (Replacement *top; (top = top_replacement(preprocessor)); pop_replacement(preprocessor)) {
        if (top->next < top->tokens.count)
            return &top->tokens.items[top->next];
        if (!top->macro)
            return &top->end;
    }
    if (!preprocessor->has_lookahead) {
        preprocessor->lookahead = directive_next_token(preprocessor);
        preprocessor->has_lookahead = true;
    }
    return &preprocessor->lookahead;
}

Token expand_next_as_written(Preprocessor *preprocessor) {
    Token token = *peek(preprocessor);
    Replacement *top = top_replacement(preprocessor);
    if (top)
        top->next++;
    else
        preprocessor->has_lookahead = false;
    if (token.kind == TOKEN_NAME && token.spelling->macro && token.spelling->macro->is_active)
        token.never_expands = true;
    return token;
}

/* Reads one argument, and returns whether a comma ended it. */
static bool read_argument(Preprocessor *preprocessor, const Call *call, bool takes_commas) {
    Argument argument = {.written = take_list(preprocessor)};
    for (size_t depth = 0;;) {
        Token token = expand_next_as_written(preprocessor);
        if (token.kind == TOKEN_END)
            source_fail(preprocessor->arena, call->name.place,
                        "the call of macro '%s' has no closing ')'", call->name.spelling->text);
        bool is_comma = !takes_commas && token_is(&token, ",");
        if (depth == 0 && (is_comma || token_is(&token, ")"))) {
            LIST_PUSH(preprocessor->arena, &preprocessor->arguments, argument);
            return is_comma;
        }
        depth += token_is(&token, "(");
        depth -= token_is(&token, ")");
        append(preprocessor, &argument.written, token);
    }
}

/* Invalid after anything that may expand a macro. */
static Argument *argument_of(const Preprocessor *preprocessor, const Call *call, size_t position) {
    return &preprocessor->arguments.items[call->first_argument + position];
}

static void read_arguments(Preprocessor *preprocessor, const Call *call) {
    const Macro *macro = call->macro;
    size_t wanted = macro->parameter_count, given = 1;
    while (read_argument(preprocessor, call, macro->is_variadic && given == wanted))
        given++;

    Argument *first = argument_of(preprocessor, call, 0);
    bool has_none = given == 1 && first->written.count == 0;
    first->is_omitted = has_none;
    if (macro->is_variadic && given + 1 == wanted) {
        LIST_PUSH(preprocessor->arena, &preprocessor->arguments, (Argument){.is_omitted = true});
    } else if (given != wanted && !(wanted == 0 && has_none)) {
        wanted -= macro->is_variadic;
        source_fail(preprocessor->arena, call->name.place,
                    "macro '%s' takes %s%zu argument%s, but got %zu", call->name.spelling->text,
                    macro->is_variadic ? "at least " : "", wanted, wanted == 1 ? "" : "s",
                    has_none ? 0 : given);
    }
}

static TokenList expanded_argument(Preprocessor *preprocessor, const Call *call, size_t position) {
    Argument argument = *argument_of(preprocessor, call, position);
    if (!argument.is_expanded) {
        argument.is_expanded = true;
        argument.expanded = take_list(preprocessor);
        expand_open(preprocessor, &argument.written, call->name.place);
        for (Token token; (token = expand_next(preprocessor)).kind != TOKEN_END;)
            append(preprocessor, &argument.expanded, token);
        expand_close(preprocessor);
        *argument_of(preprocessor, call, position) = argument;
    }
    return argument.expanded;
}

static Text *empty_scratch(Preprocessor *preprocessor) {
    preprocessor->scratch.length = 0;
    return &preprocessor->scratch;
}

static Token token_from_scratch(Preprocessor *preprocessor, TokenKind kind, SourcePlace place) {
    const Text *text = &preprocessor->scratch;
    spend(preprocessor, place, text->length);
    Spelling *spelling = spelling_of(preprocessor->spellings, text_string(text), text->length);
    return (Token){.spelling = spelling, .place = place, .kind = kind};
}

static void add_escaped(Text *text, const char *string) {
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            text_add(text, "\\");
        text_add_chars(text, string, 1);
    }
}

/* Replaces the result's tokens from `start` on with one string. */
static void stringize(Preprocessor *preprocessor, Call *call, size_t start) {
    Text *text = empty_scratch(preprocessor);
    text_add(text, "\"");
    for (size_t i = start; i < call->result.count; i++) {
        const Token *token = &call->result.items[i];
        spend(preprocessor, call->name.place, token->spelling->length);
        if (i > start && token->follows_space)
            text_add(text, " ");
        /* A lone backslash may start an escape, but not one that swallows the closing quote. */
        if (token_is(token, "\\") && i + 1 < call->result.count && token[1].kind != TOKEN_STRING)
            text_add(text, "\\");
        else
            add_escaped(text, token->spelling->text);
    }
    text_add(text, "\"");
    call->result.count = start;
    append(preprocessor, &call->result,
           token_from_scratch(preprocessor, TOKEN_STRING, call->name.place));
}

/* Joins the result's token at `position` to the one before it. */
static void paste(Preprocessor *preprocessor, Call *call, size_t position) {
    Token *right = &call->result.items[position], *left = right - 1;
    Text *text = empty_scratch(preprocessor);
    text_add(text, left->spelling->text);
    text_add(text, right->spelling->text);
    spend(preprocessor, call->name.place, text->length);

    SourceFile joined = {call->name.spelling->text, text_string(text), text->length};
    Lexer lexer = lexer_open(preprocessor->spellings, &joined);
    bool opens_comment = strncmp(joined.text, "/*", 2) == 0;
    Token token = opens_comment ? *left : lexer_next(&lexer);
    if (token.spelling->length != joined.length)
        source_fail(preprocessor->arena, call->name.place,
                    "pasting '%.100s' and '%.100s' does not give one token", left->spelling->text,
                    right->spelling->text);
    left->spelling = token.spelling;
    left->kind = token.kind;
    left->never_expands = false;
    call->result.count--;
    memmove(right, right + 1, (call->result.count - position) * sizeof *right);
}

static bool substitute(Preprocessor *preprocessor, Call *call, const Piece *pieces, size_t count);

/* Returns whether it ends in something empty, to which nothing can be pasted. */
static bool substitute_piece(Preprocessor *preprocessor, Call *call, const Piece *piece) {
    if (piece->kind == PIECE_TOKEN) {
        Token token = piece->token;
        token.place = call->name.place;
        append(preprocessor, &call->result, token);
        return false;
    }
    if (piece->kind == PIECE_OPTIONAL)
        return !expanded_argument(preprocessor, call, call->macro->parameter_count - 1).count ||
               substitute(preprocessor, call, piece + 1, piece->length);
    TokenList tokens = piece->is_stringized || piece->pastes_left || piece->pastes_right
                           ? argument_of(preprocessor, call, piece->parameter)->written
                           : expanded_argument(preprocessor, call, piece->parameter);
    append_all(preprocessor, &call->result, &tokens);
    return tokens.count == 0;
}

/* GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if the arguments are left out. */
static bool follows_optional_comma(const Call *call, const Piece *piece) {
    return piece->pastes_left && call->macro->is_variadic && piece->kind == PIECE_PARAMETER &&
           piece->parameter == call->macro->parameter_count - 1 && !piece->is_stringized &&
           token_is(&piece[-1].token, ",") && piece[-1].pastes_right;
}

static bool substitute(Preprocessor *preprocessor, Call *call, const Piece *pieces, size_t count) {
    bool left_is_empty = true;
    for (size_t i = 0; i < count; i += 1 + pieces[i].length) {
        const Piece *piece = &pieces[i];
        size_t start = call->result.count;
        spend(preprocessor, call->name.place, 1);
        bool ends_empty = substitute_piece(preprocessor, call, piece) && !piece->is_stringized;
        if (piece->is_stringized)
            stringize(preprocessor, call, start);

        bool is_empty = call->result.count == start;
        bool has_left = piece->pastes_left && !left_is_empty;
        left_is_empty = is_empty ? !has_left : ends_empty;
        if (follows_optional_comma(call, piece)) {
            left_is_empty = argument_of(preprocessor, call, piece->parameter)->is_omitted;
            call->result.count -= left_is_empty;
        } else if (!is_empty && has_left) {
            paste(preprocessor, call, start);
        } else if (!is_empty) {
            call->result.items[start].follows_space = piece->token.follows_space;
        }
    }
    return left_is_empty;
}

static Token changing_value(Preprocessor *preprocessor, MacroKind kind, SourcePlace place) {
    Text *text = empty_scratch(preprocessor);
    if (kind != MACRO_FILE) {
        text_format(text, "%u", kind == MACRO_LINE ? place.line : preprocessor->counter++);
        return token_from_scratch(preprocessor, TOKEN_NUMBER, place);
    }
    text_add(text, "\"");
    add_escaped(text, place.file->name);
    text_add(text, "\"");
    return token_from_scratch(preprocessor, TOKEN_STRING, place);
}

static void push_replacement(Preprocessor *preprocessor, const Token *name, Macro *macro) {
    Call call = {*name, macro, preprocessor->arguments.count, take_list(preprocessor)};
    if (macro->kind == MACRO_FUNCTION)
        read_arguments(preprocessor, &call);
    if (macro->kind == MACRO_FUNCTION || macro->kind == MACRO_OBJECT)
        substitute(preprocessor, &call, macro->body.items, macro->body.count);
    else
        append(preprocessor, &call.result, changing_value(preprocessor, macro->kind, name->place));

    while (preprocessor->arguments.count > call.first_argument) {
        Argument argument = preprocessor->arguments.items[--preprocessor->arguments.count];
        give_back(preprocessor, argument.written);
        give_back(preprocessor, argument.expanded);
    }
    macro->is_active = true;
    LIST_PUSH(preprocessor->arena, &preprocessor->replacements,
              (Replacement){.tokens = call.result, .macro = macro});
}

Token expand_next(Preprocessor *preprocessor) {
    for (bool follows_space = false;;) {
        Token token = expand_next_as_written(preprocessor);
        follows_space = token.follows_space |= follows_space;
        if (token.kind != TOKEN_NAME || token.never_expands)
            return token;
        Macro *macro = macro_find(preprocessor, token.spelling);
        if (!macro)
            return token;
        if (macro->kind == MACRO_FUNCTION) {
            if (!token_is(peek(preprocessor), "("))
                return token;
            expand_next_as_written(preprocessor);
        }
        push_replacement(preprocessor, &token, macro);
    }
}
