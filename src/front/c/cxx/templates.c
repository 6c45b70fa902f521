/* templates.c: declaring templates. Little more is done than to note where their parts are. */
#include "front/c/cxx/cxx.h"

static const Token *after_part(Parser *parser, const Token *token) {
    bool opens_angles = keyword_of(token) == '<' && !token[-1].spelling->names_value;
    return opens_angles         ? after_angles(parser, token)
           : opens_group(token) ? after_group(parser, token)
                                : token + 1;
}

static TemplateParameter read_parameter(Parser *parser, const Token *start, const Token *end) {
    TemplateParameter parameter = {.kind = SYMBOL_VALUE, .type = start};
    const Token *token = start;
    size_t word_count = 0;
    for (; token < end && keyword_of(token) != '='; token = after_part(parser, token)) {
        parameter.is_pack |= keyword_of(token) == PUNCTUATOR_ELLIPSIS;
        word_count += keyword_of(token) != PUNCTUATOR_ELLIPSIS;
    }
    if (token < end)
        parameter.fallback = token + 1;
    if (token - 1 > start && is_identifier(token - 1) && keyword_of(token - 2) != PUNCTUATOR_SCOPE)
        parameter.name = token - 1;
    int first = keyword_of(start);
    if (first == KEYWORD_TEMPLATE)
        parameter.kind = SYMBOL_TEMPLATE;
    else if ((first == KEYWORD_TYPENAME || first == KEYWORD_STRUCT) && word_count <= 2)
        parameter.kind = SYMBOL_TYPE;
    if (parameter.name) {
        parameter.name->spelling->names_value |= parameter.kind == SYMBOL_VALUE;
        parameter.name->spelling->names_template |= parameter.kind == SYMBOL_TEMPLATE;
    }
    return parameter;
}

static Template *parse_header(Parser *parser, const Template *outer) {
    Template *template = ARENA_NEW(parser->arena, Template);
    *template = (Template){.scope = parser->scope, .outer = outer, .has_header = true};
    advance(parser);
    expect(parser, '<');
    for (bool has_more = !at(parser, '>'); has_more; has_more = accept_token(parser, ',')) {
        const Token *end = end_of_item(parser, parser->token, true);
        if (end == parser->token)
            fail_expected(parser, "a template's parameter");
        LIST_PUSH(parser->arena, &template->parameters, read_parameter(parser, parser->token, end));
        parser->token = end;
    }
    expect(parser, '>');
    return template;
}

static void parse_headers(Parser *parser, void *result) {
    Template *template = parse_header(parser, NULL);
    while (at(parser, KEYWORD_TEMPLATE))
        template = parse_header(parser, template);
    *(Template **)result = template;
}

/* With the host's names unknown, `<` may have been misread in a header that is valid. */
static void skip_unreadable(Parser *parser, const char *error) {
    for (int keyword = 0; keyword != ';' && keyword != '{' && !at(parser, '}');) {
        keyword = keyword_of(parser->token);
        if (parser->token->kind == TOKEN_END || specifier_of(parser->token) & SPECIFIERS_ON_DEVICE)
            fail_again(parser, error);
        parser->token =
            opens_group(parser->token) ? after_group(parser, parser->token) : parser->token + 1;
    }
}

static void declare_function_template(Parser *parser, Template *template) {
    const Outline *outline = &template->outline;
    if (outline->has_body)
        keep_definition(parser, template);
    if (template->parameters.count && !outline->arguments) {
        Scope *home = home_of(parser->scope, outline->flags);
        const Token *name = outline->name, *tag = home->type ? home->type->record->tag : NULL;
        if (tag && tag->spelling == name->spelling)
            name = make_name(parser, CONSTRUCTOR_NAME, name->place);
        Function *generic =
            make_function(parser, home, outline->flags, &(Declarator){.name = name});
        generic->template = template;
        add_function(parser, generic);
    }
    parser->token = outline->end;
}

/* The template that a declaration specialises or, with a qualifier, defines. */
static Template *find_primary(Parser *parser, const Outline *outline) {
    const Token *first = outline->name;
    while (keyword_of(first - 1) == PUNCTUATOR_SCOPE && is_identifier(first - 2))
        first -= 2;
    parser->token = first;
    Scope *qualifier = parse_qualifier(parser);
    Name name = {outline->name, qualifier,
                 qualifier ? scope_find_in(parser, qualifier, outline->name->spelling)
                           : scope_find(parser, outline->name),
                 NULL};
    if (!template_of(name.symbol))
        fail_unknown_name(parser, &name, "template");
    return template_of(name.symbol);
}

static void redeclare(Parser *parser, Template *primary, const Template *again) {
    SourcePlace place = again->outline.name->place;
    if (primary->parameters.count != again->parameters.count ||
        (primary->definition && again->outline.has_body))
        FAIL(parser, place, "'%s' is already declared, on line %u", text_of(again->outline.name),
             primary->outline.name->place.line);
    for (size_t i = 0; i < primary->parameters.count; i++)
        if (!primary->parameters.items[i].fallback && again->parameters.items[i].fallback)
            primary->parameters.items[i] = again->parameters.items[i];
    if (again->outline.has_body)
        primary->definition = again;
}

/* Of a class, an alias or a variable. */
static void declare_other_template(Parser *parser, void *context) {
    Template *template = context;
    const Outline *outline = &template->outline;
    if (!outline->name)
        fail_expected(parser, "a declaration");
    const Symbol *earlier = scope_find_here(parser, parser->scope, outline->name->spelling);
    if (outline->arguments) {
        Template *primary = find_primary(parser, outline);
        if (outline->has_body || !outline->is_class)
            add_specialization(parser, primary, template);
    } else if (outline->is_qualified) {
        redeclare(parser, find_primary(parser, outline), template);
    } else if (earlier && earlier->kind == SYMBOL_TEMPLATE) {
        redeclare(parser, earlier->template, template);
    } else {
        template->definition = outline->is_class && !outline->has_body ? NULL : template;
        scope_declare(parser, outline->name, SYMBOL_TEMPLATE)->template = template;
    }
    parser->token = outline->end;
}

void parse_template(Parser *parser) {
    if (keyword_of(peek(parser)) != '<') { /* an explicit instantiation */
        parser->token = outline_declaration(parser, peek(parser)).end;
        return;
    }
    Template *template;
    const char *error = attempt(parser, parse_headers, &template);
    if (error) {
        skip_unreadable(parser, error);
        return;
    }
    const Outline *outline = &template->outline;
    template->outline = outline_declaration(parser, parser->token);
    note_method(parser, outline);
    if (outline->flags & SPECIFIER_FRIEND && !(outline->parameters && outline->has_body)) {
        parser->token = outline->end;
    } else if (!outline->parameters) {
        parse_or_skip(parser, outline, declare_other_template, template);
    } else if (outline->is_qualified || is_host_function(parser, outline)) {
        skip_function(parser, template);
    } else {
        declare_function_template(parser, template);
    }
}
