/* statements.c: one function for each kind of statement. */
#include "front/c/cxx/cxx.h"

static Statement *parse_statement(Parser *parser);

Statement *make_statement(Parser *parser, StatementKind kind, SourcePlace place) {
    Statement *statement = ARENA_NEW(parser->arena, Statement);
    statement->kind = kind;
    statement->place = place;
    return statement;
}

/* Starts a statement at its keyword. */
static Statement *begin(Parser *parser, StatementKind kind) {
    return make_statement(parser, kind, advance(parser)->place);
}

static Statement *make_block(Parser *parser, SourcePlace place, Statement *chain) {
    Statement *block = make_statement(parser, STATEMENT_BLOCK, place);
    block->body = chain;
    return block;
}

Statement *make_expression_statement(Parser *parser, Expr *expr) {
    Statement *statement = make_statement(parser, STATEMENT_EXPRESSION, expr->place);
    statement->expr = expr;
    return statement;
}

Statement **append(Statement **end, Statement *chain) {
    for (*end = chain; *end; end = &(*end)->next)
        continue;
    return end;
}

static Label *make_label(Parser *parser, const Token *mention) {
    Label *label = ARENA_NEW(parser->arena, Label);
    label->mention = mention;
    LIST_PUSH(parser->arena, &parser->body->function->labels, label);
    return label;
}

static Label *find_label(Parser *parser, const Token *name) {
    void **label =
        map_place(parser->arena, &parser->body->labels, &name->spelling, sizeof(Spelling *));
    if (!*label)
        *label = make_label(parser, name);
    return *label;
}

static void add_case(Parser *parser, Statement *selection, Label *label) {
    Expr *value = parse_conditional(parser);
    require_integer_constant(parser, value, "a case's value");
    value = fold(parser, convert(parser, value, selection->expr->type));
    const uint64_t key[] = {(uintptr_t)selection, value->constant.bits};
    void **earlier = map_place(parser->arena, &parser->body->case_values, key, sizeof key);
    if (*earlier)
        FAIL(parser, value->place, "this switch already has a case with this value");
    *earlier = label;
    LIST_PUSH(parser->arena, &selection->cases, (Case){value, label});
}

static Label *parse_case_label(Parser *parser, const Token *keyword) {
    Statement *selection = parser->body->selection;
    if (!selection)
        FAIL(parser, keyword->place, "'%s' is not inside a switch", text_of(keyword));
    Label *label = make_label(parser, keyword);
    if (keyword_of(keyword) == KEYWORD_CASE)
        add_case(parser, selection, label);
    else if (selection->label)
        FAIL(parser, keyword->place, "this switch already has a default");
    else
        selection->label = label;
    return label;
}

static bool at_label(const Parser *parser) {
    return at(parser, KEYWORD_CASE) || at(parser, KEYWORD_DEFAULT) ||
           (is_identifier(parser->token) && keyword_of(peek(parser)) == ':');
}

static Statement *parse_label(Parser *parser) {
    const Token *token = parser->token;
    Statement *statement = begin(parser, STATEMENT_LABEL);
    Label *label =
        is_identifier(token) ? find_label(parser, token) : parse_case_label(parser, token);
    if (label->is_placed)
        FAIL(parser, token->place, "this function already has a label '%s'", text_of(token));
    label->is_placed = true;
    statement->label = label;
    expect(parser, ':');
    return statement;
}

Statement *parse_block(Parser *parser) {
    Statement *block = begin(parser, STATEMENT_BLOCK), **end = &block->body;
    while (!accept_token(parser, '}'))
        end = append(end, at_label(parser) ? parse_label(parser) : parse_statement(parser));
    return block;
}

Expr *make_statement_expression(Parser *parser, Statement *chain, Expr *value, SourcePlace place) {
    Expr *expr = make_node(parser, EXPR_STATEMENTS, value ? value->type : &type_void, place,
                           value != NULL, &value);
    expr->statements = make_block(parser, place, chain);
    return expr;
}

Expr *parse_statement_expression(Parser *parser) {
    scope_open(parser);
    Statement *block = parse_block(parser), **last = &block->body;
    scope_close(parser);
    while (*last && (*last)->next)
        last = &(*last)->next;
    bool has_value = *last && (*last)->kind == STATEMENT_EXPRESSION;
    Expr *value = has_value ? decay(parser, (*last)->expr) : NULL;
    if (has_value)
        *last = NULL;
    return make_statement_expression(parser, block->body, value, block->place);
}

/* The body of an `if`, a loop or a switch, or a block of its own: one statement, in a new scope. */
static Statement *parse_inner(Parser *parser) {
    Statement *block = make_block(parser, parser->token->place, NULL), **end = &block->body;
    scope_open(parser);
    nest(parser);
    while (at_label(parser))
        end = append(end, parse_label(parser));
    append(end, at(parser, '{') ? parse_block(parser)->body : parse_statement(parser));
    unnest(parser);
    scope_close(parser);
    return block;
}

static Statement *parse_simple_statement(Parser *parser);

/* In C++ it may declare a variable, whose declaration goes into `before`. */
static Expr *parse_condition(Parser *parser, Statement **before) {
    if (!is_cuda(parser) || !starts_type(parser, parser->token))
        return parse_expression(parser);
    Specifiers specifiers = parse_specifiers(parser);
    Declarator declarator = parse_declarator(parser, &specifiers);
    append(before, declare_variable(parser, specifiers.flags, &declarator));
    return use_symbol(parser, scope_find(parser, declarator.name), declarator.name);
}

static Expr *parse_loop_condition(Parser *parser) {
    Statement *before = NULL;
    Expr *condition = convert_to_condition(parser, parse_condition(parser, &before));
    return before ? make_statement_expression(parser, before, condition, before->place) : condition;
}

/* The parentheses of `if` or `switch`, which in C++ may start with a statement. */
static Expr *parse_head(Parser *parser, Statement **before) {
    expect(parser, '(');
    const Token *end = parser->token;
    while (is_cuda(parser) && keyword_of(end = end_of_item(parser, end, false)) == ',')
        end++;
    if (keyword_of(end) == ';' && is_cuda(parser))
        before = append(before, parse_simple_statement(parser));
    Expr *condition = parse_condition(parser, before);
    expect(parser, ')');
    return condition;
}

/* The branch that is not taken need not make sense for this instance of a template. */
static Statement *parse_constant_branches(Parser *parser, Expr *condition) {
    bool holds = require_integer_constant(parser, condition, "the condition of 'if constexpr'");
    Statement *taken = holds ? parse_inner(parser) : NULL;
    if (!holds)
        parser->token = after_statement(parser, parser->token);
    if (!accept_token(parser, KEYWORD_ELSE))
        return taken;
    if (!holds)
        return parse_inner(parser);
    parser->token = after_statement(parser, parser->token);
    return taken;
}

/* A chain of `else if` is followed by a loop, however long it is. */
static Statement *parse_if(Parser *parser) {
    Statement *first = NULL, **link = &first;
    Scope *outer = parser->scope;
    do {
        if (!at(parser, KEYWORD_IF)) {
            *link = parse_inner(parser);
            break;
        }
        Statement *branch = begin(parser, STATEMENT_IF), *before = NULL;
        bool is_constexpr = accept_token(parser, GROUP_SPECIFIER | SPECIFIER_CONSTEXPR);
        if (parser->scope == outer || parser->scope->last)
            scope_open(parser);
        branch->expr = convert_to_condition(parser, parse_head(parser, &before));
        if (before) {
            *link = make_block(parser, branch->place, before);
            link = append(&(*link)->body, before);
        }
        if (is_constexpr) {
            *link = parse_constant_branches(parser, branch->expr);
            break;
        }
        branch->body = parse_inner(parser);
        *link = branch;
        link = &branch->otherwise;
    } while (accept_token(parser, KEYWORD_ELSE));
    parser->scope = outer;
    return first;
}

void parse_breakable_body(Parser *parser, Statement *statement) {
    Body *body = parser->body;
    Statement **innermost = statement->kind == STATEMENT_LOOP ? &body->loop : &body->selection;
    Statement *outer_breakable = body->breakable, *outer = *innermost;
    body->breakable = *innermost = statement;
    statement->body = parse_inner(parser);
    body->breakable = outer_breakable;
    *innermost = outer;
}

static Statement *parse_while(Parser *parser) {
    Statement *loop = begin(parser, STATEMENT_LOOP);
    scope_open(parser);
    expect(parser, '(');
    loop->expr = parse_loop_condition(parser);
    expect(parser, ')');
    parse_breakable_body(parser, loop);
    scope_close(parser);
    return loop;
}

static Statement *parse_do(Parser *parser) {
    Statement *loop = begin(parser, STATEMENT_LOOP);
    loop->tests_last = true;
    parse_breakable_body(parser, loop);
    if (!accept_token(parser, KEYWORD_WHILE))
        fail_expected(parser, "'while'");
    expect(parser, '(');
    loop->expr = convert_to_condition(parser, parse_expression(parser));
    expect(parser, ')');
    expect(parser, ';');
    return loop;
}

/* A declaration, an expression or nothing, with its semicolon. */
static Statement *parse_simple_statement(Parser *parser) {
    const Token *token = parser->token;
    if (accept_token(parser, ';'))
        return NULL;
    if (at(parser, KEYWORD_NAMESPACE)) {
        parse_namespace(parser);
        return NULL;
    }
    if (starts_type(parser, token) || at(parser, KEYWORD_STATIC_ASSERT) ||
        at(parser, KEYWORD_USING))
        return parse_declaration(parser);
    if (starts_name(token)) {
        Name name = peek_name(parser, token);
        if (!name.symbol && name.end->kind == TOKEN_NAME)
            fail_unknown_name(parser, &name, "type");
    }
    Statement *statement = make_statement(parser, STATEMENT_EXPRESSION, token->place);
    statement->expr = parse_expression(parser);
    expect(parser, ';');
    return statement;
}

static Statement *parse_for(Parser *parser) {
    Statement *loop = begin(parser, STATEMENT_LOOP), *first = NULL;
    scope_open(parser);
    expect(parser, '(');
    if (at_range_for(parser)) {
        first = parse_range_for(parser, loop);
        scope_close(parser);
        return first;
    }
    append(append(&first, parse_simple_statement(parser)), loop);
    if (!at(parser, ';'))
        loop->expr = parse_loop_condition(parser);
    expect(parser, ';');
    if (!at(parser, ')'))
        loop->step = parse_expression(parser);
    expect(parser, ')');
    parse_breakable_body(parser, loop);
    scope_close(parser);
    return first;
}

static Statement *parse_switch(Parser *parser) {
    Statement *selection = begin(parser, STATEMENT_SWITCH), *first = NULL;
    scope_open(parser);
    Expr *value = convert_to_operand(parser, parse_head(parser, &first));
    if (!type_is_integer(value->type))
        FAIL(parser, value->place, "a switch needs an integer, but this is '%s'",
             TYPE_NAME(parser, value->type));
    selection->expr = convert(parser, value, type_scalar(dtype_promoted(value->type->dtype)));
    parse_breakable_body(parser, selection);
    scope_close(parser);
    append(append(&first, first), selection);
    return first;
}

static Statement *parse_leave(Parser *parser, StatementKind kind, Statement *target) {
    const Token *keyword = parser->token;
    if (!target)
        FAIL(parser, keyword->place, "'%s' is not inside a loop%s", text_of(keyword),
             kind == STATEMENT_BREAK ? " or a switch" : "");
    Statement *statement = begin(parser, kind);
    statement->target = target;
    target->is_continued |= kind == STATEMENT_CONTINUE;
    expect(parser, ';');
    return statement;
}

static Statement *parse_goto(Parser *parser) {
    Statement *statement = begin(parser, STATEMENT_GOTO);
    statement->label = find_label(parser, expect_name(parser));
    expect(parser, ';');
    return statement;
}

/* As NVIDIA's compiler does, a local that all `return`s name is built in the result's place. */
static const Variable *named_result(const Function *function, const Variable *earlier,
                                    const Expr *value) {
    const Variable *variable = value->kind == EXPR_VARIABLE ? value->variable : NULL;
    if (!variable || variable->storage != STORAGE_PRIVATE || !knows_its_address(variable->type) ||
        variable->type->record != function->type->element->record ||
        (function->return_count > 1 && variable != earlier))
        return NULL;
    LIST_EACH (parameter, &function->parameters)
        if (*parameter == variable)
            return NULL;
    return variable;
}

static Expr *parse_result(Parser *parser, Function *function) {
    const Type *type = function->type->element;
    const Variable *earlier = function->returned;
    function->returned = NULL;
    if (at(parser, '{'))
        return parse_initializer(parser, type);
    Expr *value = parse_expression(parser);
    if (type_is_deduced(type)) {
        type = deduce_auto(parser, type, value);
        set_result_type(parser, function, type);
    }
    function->returned = named_result(function, earlier, value);
    move_if_local(parser, value, type);
    if (type->kind != TYPE_VOID)
        return convert_implicitly(parser, value, type, "in a 'return'");
    if (value->type->kind != TYPE_VOID)
        FAIL(parser, value->place, "'%s' returns void, so it cannot return a value",
             text_of(function->name));
    return value;
}

static Statement *parse_return(Parser *parser) {
    Function *function = parser->body->function;
    Statement *statement = begin(parser, STATEMENT_RETURN);
    function->return_count++;
    if (!at(parser, ';'))
        statement->expr = parse_result(parser, function);
    else if (function->type->element->kind != TYPE_VOID &&
             !type_is_deduced(function->type->element))
        FAIL(parser, statement->place, "'%s' must return a value of type '%s'",
             text_of(function->name), TYPE_NAME(parser, function->type->element));
    expect(parser, ';');
    return statement;
}

/* Gives a chain, which may be empty. */
static Statement *parse_statement(Parser *parser) {
    Attributes hints = {0};
    parse_attributes(parser, &hints);
    switch (keyword_of(parser->token)) {
    case '{': return parse_inner(parser);
    case KEYWORD_IF: return parse_if(parser);
    case KEYWORD_WHILE: return parse_while(parser);
    case KEYWORD_DO: return parse_do(parser);
    case KEYWORD_FOR: return parse_for(parser);
    case KEYWORD_SWITCH: return parse_switch(parser);
    case KEYWORD_BREAK: return parse_leave(parser, STATEMENT_BREAK, parser->body->breakable);
    case KEYWORD_CONTINUE: return parse_leave(parser, STATEMENT_CONTINUE, parser->body->loop);
    case KEYWORD_GOTO: return parse_goto(parser);
    case KEYWORD_RETURN: return parse_return(parser);
    default: return parse_simple_statement(parser);
    }
}
