/* outline.c: finding where things end, and what they declare, without parsing them. */
#include "front/c/cxx/cxx.h"

static bool ends_list(const Token *token) {
    int keyword = keyword_of(token);
    return keyword == ')' || keyword == ']' || keyword == '}' || keyword == ';' ||
           token->kind == TOKEN_END;
}

static const Token *after_token(Parser *parser, const Token *token) {
    spend(parser, 1);
    /* The library's templates must be known, for their `<` to be read as a bracket. */
    if (is_identifier(token) && keyword_of(token + 1) == PUNCTUATOR_SCOPE && is_word(token, "std"))
        library_load(parser, token);
    return opens_group(token) ? after_group(parser, token) : token + (token->kind != TOKEN_END);
}

/* Only in a template's own header or arguments is a name that is not known taken for a template. */
static bool opens_angles(const Token *token, bool guesses) {
    const Token *before = token - 1;
    if (keyword_of(token) != '<')
        return false;
    if (!is_identifier(before))
        return keyword_of(before) == KEYWORD_TEMPLATE || keyword_of(before) == KEYWORD_NAMED_CAST;
    const Spelling *name = before->spelling;
    /* `size` and `end` are more often the source's variables than the library's templates. */
    if (name->names_library_function && name->names_value)
        return keyword_of(before - 1) == PUNCTUATOR_SCOPE;
    return name->names_template || (guesses && !name->names_value);
}

/* No template's argument has one, so a `<` before it was misread. */
static bool opens_body(const Token *token) {
    return keyword_of(token) == '{' && (keyword_of(token - 1) == ')' || qualifier_of(token - 1));
}

const Token *after_angles(Parser *parser, const Token *opening) {
    const Token *token = opening + 1;
    for (size_t depth = 1; depth > 0 && !ends_list(token) && !opens_body(token);
         token = after_token(parser, token))
        depth = depth + opens_angles(token, true) - (keyword_of(token) == '>');
    return token;
}

const Token *end_of_item(Parser *parser, const Token *token, bool in_angles) {
    for (const Token *start = token; !ends_list(token) && keyword_of(token) != ',';) {
        if (in_angles && keyword_of(token) == '>')
            break;
        token = token > start && opens_angles(token, in_angles) ? after_angles(parser, token)
                                                                : after_token(parser, token);
    }
    return token;
}

static const Token *after_semicolon(Parser *parser, const Token *token) {
    while (keyword_of(token) != ';' && keyword_of(token) != '}' && token->kind != TOKEN_END)
        token = after_token(parser, token);
    return token + (keyword_of(token) == ';');
}

static const Token *after_head(Parser *parser, const Token *keyword) {
    return after_token(parser, keyword + 1 + (specifier_of(keyword + 1) == SPECIFIER_CONSTEXPR));
}

const Token *after_statement(Parser *parser, const Token *token) {
    nest(parser);
    switch (keyword_of(token)) {
    case '{': token = after_group(parser, token); break;
    case KEYWORD_DO: token = after_semicolon(parser, after_statement(parser, token + 1)); break;
    case KEYWORD_FOR:
    case KEYWORD_WHILE:
    case KEYWORD_SWITCH: token = after_statement(parser, after_head(parser, token)); break;
    case KEYWORD_IF:
        token = after_statement(parser, after_head(parser, token));
        if (keyword_of(token) == KEYWORD_ELSE)
            token = after_statement(parser, token + 1);
        break;
    default: token = after_semicolon(parser, token);
    }
    unnest(parser);
    return token;
}

const Token *after_body(Parser *parser, const Token *token) {
    bool has_initializers = keyword_of(token) == ':';
    for (; !ends_list(token); token = after_token(parser, token)) {
        bool follows_member =
            has_initializers && (is_identifier(token - 1) || keyword_of(token - 1) == '>');
        if (keyword_of(token) == '{' && !follows_member)
            return after_group(parser, token);
    }
    return token;
}

static const Token *after_attributes(Parser *parser, const Token *token) {
    while (keyword_of(token) & GROUP_ATTRIBUTE || keyword_of(token) == '[')
        token = after_token(parser, token + (keyword_of(token) != '['));
    return token;
}

/* Takes a name with its qualifiers and arguments as the declared one, until a later one comes. */
static const Token *outline_name(Parser *parser, Outline *outline, const Token *token) {
    const Token *first = token - (token > outline->start && keyword_of(token - 1) == '~');
    outline->is_qualified = first > outline->start && keyword_of(first - 1) == PUNCTUATOR_SCOPE;
    outline->owner = outline->is_qualified ? outline->name : NULL;
    outline->name = token++;
    outline->arguments = keyword_of(token) == '<' ? token : NULL;
    return outline->arguments ? after_angles(parser, token) : token;
}

static const Token *outline_operator(Parser *parser, Outline *outline, const Token *word) {
    const Token *token = word + 1;
    bool is_conversion = token->kind != TOKEN_PUNCTUATOR && token->kind != TOKEN_STRING;
    Text name = {.arena = parser->arena};
    text_add(&name, "operator");
    if (opens_group(token) && token->span == 1) {
        text_format(&name, "%s%s", text_of(token), text_of(token + 1));
        token += 2;
    }
    for (; !ends_list(token) && !opens_group(token); token++)
        text_add(&name, text_of(token));
    spend(parser, name.length);
    outline->is_qualified = word > outline->start && keyword_of(word - 1) == PUNCTUATOR_SCOPE;
    outline->owner = outline->is_qualified ? outline->name : NULL;
    outline->name =
        make_name(parser, is_conversion ? CONVERSION_NAME : text_string(&name), word->place);
    outline->arguments = NULL;
    return token;
}

static void outline_function(Parser *parser, Outline *outline, const Token *token) {
    outline->parameters = token;
    while (!ends_list(token) && keyword_of(token) != '{' && keyword_of(token) != ':') {
        outline->flags |= specifier_of(token);
        outline->is_defaulted |= keyword_of(token) == KEYWORD_DEFAULT;
        token = after_token(parser, token);
    }
    outline->has_body = !ends_list(token);
    outline->end = outline->has_body ? after_body(parser, token) : after_semicolon(parser, token);
}

/* At `struct Name {` or the like, and not at a type that is only used. */
static bool outline_class(Parser *parser, Outline *outline, const Token *token) {
    token = after_attributes(parser, token + 1 + (keyword_of(token + 1) == KEYWORD_STRUCT));
    outline->name = NULL; /* a word before `struct` may be a macro that is not known */
    while (is_identifier(token) && !is_word(token, "final")) {
        token = outline_name(parser, outline, token);
        if (keyword_of(token) != PUNCTUATOR_SCOPE)
            break;
        token++;
    }
    token += is_word(token, "final");
    outline->has_body = keyword_of(token) == '{' || keyword_of(token) == ':';
    return outline->is_class = outline->has_body || keyword_of(token) == ';';
}

static bool ends_declarator(const Token *token) {
    int keyword = keyword_of(token);
    return ends_list(token) || keyword == '=' || keyword == '{' || keyword == ',' || keyword == ':';
}

Outline outline_declaration(Parser *parser, const Token *start) {
    Outline outline = {.start = start};
    const Token *token = start, *after_name = NULL;
    while (!ends_declarator(token)) {
        int keyword = keyword_of(token);
        outline.flags |= specifier_of(token);
        if (keyword == '(' && token == after_name && keyword_of(token + 1) != '*' &&
            keyword_of(token + 1) != '&') {
            outline_function(parser, &outline, token);
            return outline;
        }
        if ((keyword == KEYWORD_STRUCT || keyword == KEYWORD_UNION || keyword == KEYWORD_ENUM) &&
            outline_class(parser, &outline, token))
            break;
        if (keyword == KEYWORD_OPERATOR)
            token = after_name = outline_operator(parser, &outline, token);
        else if (is_identifier(token))
            token = after_name = outline_name(parser, &outline, token);
        else
            token = after_token(parser, token);
    }
    outline.end = after_semicolon(parser, token);
    return outline;
}
