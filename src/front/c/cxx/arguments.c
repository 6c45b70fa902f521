/* arguments.c: the arguments of templates: reading, binding, comparing and printing them. */
#include "front/c/cxx/cxx.h"

static const Symbol wildcard = {.kind = SYMBOL_TYPE, .type = &type_auto};

static bool is_open_type(const Type *type) {
    for (; type; type = type->element) {
        if (type->kind == TYPE_AUTO || type->bound ||
            (type->record && type->record->instance && type->record->instance->is_pattern))
            return true;
        for (uint64_t i = 0; type->kind == TYPE_FUNCTION && i < type->count; i++)
            if (is_open_type(type->parameters[i].type))
                return true;
    }
    return false;
}

static bool is_open(const Symbol *argument) {
    return argument->kind == SYMBOL_TYPE && is_open_type(argument->type);
}

static bool at_argument_end(const Token *token) {
    return keyword_of(token) == ',' || keyword_of(token) == '>' ||
           keyword_of(token) == PUNCTUATOR_ELLIPSIS;
}

static Symbol parse_value_argument(Parser *parser) {
    bool in_angles = parser->in_angles;
    parser->in_angles = true;
    Expr *value = convert_to_operand(parser, parse_conditional(parser));
    parser->in_angles = in_angles;
    Expr *known = fold(parser, value);
    if (!known && type_is_integer(value->type))
        require_integer_constant(parser, value, "a template's argument");
    if (!known || known->kind != EXPR_CONSTANT)
        fail_not_covered(parser, value->place,
                         "template arguments other than types, integers and functions");
    return (Symbol){.kind = SYMBOL_VALUE, .value = known};
}

/* `int(float)` and `T()` are types here, while `int(3)` is a value. */
static bool at_function_type(Parser *parser, Name name) {
    const Token *opening = name.end ? name.end : peek(parser);
    return starts_declaration(parser, parser->token) && keyword_of(opening) == '(' &&
           at_argument_end(after_group(parser, opening)) &&
           (opening->span == 1 || keyword_of(opening + 2) == PUNCTUATOR_ELLIPSIS ||
            starts_type(parser, opening + 1));
}

static void parse_argument(Parser *parser, void *result) {
    Symbol *argument = result;
    Name name = starts_name(parser->token) ? peek_name(parser, parser->token) : (Name){0};
    if (name.symbol && name.symbol->kind == SYMBOL_TEMPLATE) {
        *argument = *name.symbol;
        parser->token = name.end;
    } else if (starts_type(parser, parser->token) || at_function_type(parser, name)) {
        *argument = (Symbol){.kind = SYMBOL_TYPE, .type = parse_type_name(parser)};
    } else {
        *argument = parse_value_argument(parser);
    }
    if (!at_argument_end(parser->token))
        fail_expected(parser, "',' or '>'");
}

/* In a pattern, what cannot be parsed yet is what nothing can be deduced from. */
static Symbol read_argument(Parser *parser) {
    Symbol argument;
    if (!parser->scope->is_pattern) {
        parse_argument(parser, &argument);
    } else if (attempt(parser, parse_argument, &argument)) {
        parser->token = end_of_item(parser, parser->token, true);
        argument = wildcard;
    } else {
        accept_token(parser, PUNCTUATOR_ELLIPSIS);
    }
    return argument;
}

SymbolList parse_template_arguments(Parser *parser) {
    SymbolList arguments = {0};
    nest(parser);
    expect(parser, '<');
    for (bool has_more = !at(parser, '>'); has_more; has_more = accept_token(parser, ','))
        for (Expansion item = expansion_at(parser, true); expansion_next(parser, &item);)
            LIST_PUSH(parser->arena, &arguments, read_argument(parser));
    expect(parser, '>');
    unnest(parser);
    return arguments;
}

SymbolList assign_arguments(Parser *parser, const Template *template, SymbolList given,
                            SourcePlace use) {
    SymbolList found = {0};
    size_t next = 0;
    LIST_EACH (parameter, &template->parameters) {
        Symbol symbol = {.kind = SYMBOL_SKIPPED};
        if (next < given.count && parameter->is_pack) {
            Pack pack = {.elements = {given.items + next, given.count - next, given.count - next}};
            symbol = (Symbol){.kind = SYMBOL_PACK,
                              .pack = arena_copy(parser->arena, &pack, sizeof pack)};
            next = given.count;
        } else if (next < given.count) {
            symbol = given.items[next++];
        }
        LIST_PUSH(parser->arena, &found, symbol);
    }
    if (next < given.count)
        FAIL(parser, use, "'%s' takes %zu template argument%s, but is given %zu",
             text_of(template->outline.name), found.count, found.count == 1 ? "" : "s",
             given.count);
    return found;
}

static const char *name_of(const TemplateParameter *parameter) {
    return parameter->name ? text_of(parameter->name) : "an unnamed parameter";
}

static Symbol check_argument(Parser *parser, const TemplateParameter *parameter, Symbol argument,
                             SourcePlace use) {
    if (is_open(&argument) || (parser->scope->is_pattern && argument.kind == SYMBOL_VALUE))
        return argument;
    const Record *record = argument.kind == SYMBOL_TYPE ? argument.type->record : NULL;
    if (parameter->kind == SYMBOL_TEMPLATE && record && record->instance)
        return (Symbol){.kind = SYMBOL_TEMPLATE, .template = record->instance->template};
    if (argument.kind != parameter->kind)
        FAIL(parser, use, "the argument for '%s' must be a %s", name_of(parameter),
             parameter->kind == SYMBOL_TYPE    ? "type"
             : parameter->kind == SYMBOL_VALUE ? "value"
                                               : "template");
    if (argument.kind != SYMBOL_VALUE)
        return argument;
    parser->token = parameter->type;
    const Type *type = parse_parameter(parser).type;
    if (type_is_deduced(type))
        return argument;
    if (type_is_integer(type) && dtype_is_float(argument.value->type->dtype))
        FAIL(parser, use, "the argument for '%s' must be an integer", name_of(parameter));
    argument.value =
        fold(parser, convert_implicitly(parser, argument.value, type, "for a template's argument"));
    if (!argument.value || argument.value->kind != EXPR_CONSTANT)
        fail_not_covered(parser, use,
                         "template arguments other than types, integers and functions");
    return argument;
}

static Symbol bind_argument(Parser *parser, const TemplateParameter *parameter, Symbol argument,
                            SourcePlace use) {
    if (parameter->is_pack) {
        Pack *pack = ARENA_NEW(parser->arena, Pack);
        for (size_t i = 0; argument.kind == SYMBOL_PACK && i < argument.pack->elements.count; i++) {
            LIST_PUSH(parser->arena, &pack->elements,
                      check_argument(parser, parameter, argument.pack->elements.items[i], use));
            parser->scope->is_pattern |= is_open(&pack->elements.items[i]);
        }
        return (Symbol){.kind = SYMBOL_PACK, .pack = pack};
    }
    if (argument.kind == SYMBOL_SKIPPED) {
        if (!parameter->fallback)
            FAIL(parser, use, "the template's parameter '%s' needs an argument",
                 name_of(parameter));
        parser->token = parameter->fallback;
        argument = read_argument(parser);
    }
    argument = check_argument(parser, parameter, argument, use);
    parser->scope->is_pattern |= is_open(&argument);
    return argument;
}

Scope *bind_parameters(Parser *parser, const Template *template, SymbolList found,
                       SourcePlace use) {
    Scope *scope = scope_create(parser, SCOPE_TEMPLATE, template->scope);
    Bookmark bookmark = detour(parser, parser->token, scope);
    spend(parser, 50 * (found.count + 1));
    for (size_t i = 0; i < found.count; i++) {
        const TemplateParameter *parameter = &template->parameters.items[i];
        Symbol argument = bind_argument(parser, parameter, found.items[i], use);
        argument.scope = NULL;
        LIST_PUSH(parser->arena, &scope->arguments, argument);
        if (parameter->name)
            scope_bind(parser, parameter->name, &argument);
    }
    resume(parser, bookmark);
    return scope;
}

SymbolList spread_packs(Parser *parser, SymbolList arguments) {
    SymbolList spread = {0};
    LIST_EACH (argument, &arguments) {
        SymbolList parts =
            argument->kind == SYMBOL_PACK ? argument->pack->elements : (SymbolList){argument, 1, 0};
        spend(parser, 10 * parts.count);
        LIST_EACH (part, &parts)
            LIST_PUSH(parser->arena, &spread, *part);
    }
    return spread;
}

static void add_type_key(Parser *parser, Text *key, const Type *type) {
    for (; type; type = type->element) {
        spend(parser, 10);
        const void *identity = type->record  ? (const void *)type->record
                               : type->bound ? (const void *)type->bound
                                             : type->enumeration;
        text_format(key, "%x.%x.%x.%x.%llx.%p", type->kind, type->dtype, type->variant,
                    type->qualifiers, (unsigned long long)type->count, identity);
        for (uint64_t i = 0; type->kind == TYPE_FUNCTION && i < type->count; i++)
            add_type_key(parser, key, type->parameters[i].type);
        text_add(key, type->element ? "/" : ";");
    }
}

const char *arguments_key(Parser *parser, SymbolList arguments) {
    Text key = {.arena = parser->arena};
    LIST_EACH (argument, &arguments) {
        switch (argument->kind) {
        case SYMBOL_TYPE: add_type_key(parser, &key, argument->type); break;
        case SYMBOL_VALUE:
            add_type_key(parser, &key, argument->value->type);
            text_format(&key, "=%llx;", (unsigned long long)argument->value->constant.bits);
            break;
        case SYMBOL_PACK:
            text_format(&key, "(%s)", arguments_key(parser, argument->pack->elements));
            break;
        case SYMBOL_TEMPLATE: text_format(&key, "%p;", (void *)argument->template); break;
        default: text_add(&key, "?");
        }
    }
    return text_string(&key);
}

static const char *value_title(Parser *parser, const Expr *value) {
    const Type *type = value->type;
    const Function *function =
        type->kind == TYPE_FUNCTION_POINTER ? function_pointed_to(parser, value) : NULL;
    if (function)
        return function->title;
    if (type->dtype == DTYPE_BOOL)
        return value->constant.bits ? "true" : "false";
    const DtypeInfo *info = &dtype_info[type->dtype];
    const char *number =
        !info->is_signed
            ? arena_format(parser->arena, "%llu", (unsigned long long)value->constant.bits)
            : arena_format(parser->arena, "%lld",
                           (long long)(info->size == sizeof(int64_t) ? value->constant.i64
                                                                     : value->constant.i32));
    return type->enumeration
               ? arena_format(parser->arena, "(%s)%s", type->enumeration->name, number)
               : number;
}

const char *instance_title(Parser *parser, const char *name, SymbolList arguments) {
    Text list = {.arena = parser->arena};
    SymbolList spread = spread_packs(parser, arguments);
    for (size_t i = 0; i < spread.count && list.length < MAX_TITLE_LENGTH; i++) {
        const Symbol *argument = &spread.items[i];
        text_add(&list, i ? ", " : "");
        text_add(&list, argument->kind == SYMBOL_TYPE ? TYPE_NAME(parser, argument->type)
                        : argument->kind == SYMBOL_VALUE
                            ? value_title(parser, argument->value)
                            : qualified_title(parser, argument->template->scope,
                                              argument->template->outline.name));
    }
    return arena_format(parser->arena, "%s<%.*s>", name, MAX_TITLE_LENGTH, text_string(&list));
}
