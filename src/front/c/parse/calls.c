/* calls.c: calls of functions and built-ins, and passing arguments. */
#include "front/c/builtin/builtin.h"
#include "front/c/cxx/cxx.h"

const char *describe_arguments(Parser *parser, ExprList arguments) {
    Text text = {.arena = parser->arena};
    LIST_EACH (argument, &arguments)
        text_format(&text, "%s%s", text.length ? ", " : "",
                    (*argument)->kind == EXPR_BRACES ? "{...}"
                    : (*argument)->kind == EXPR_OVERLOADED
                        ? text_of((*argument)->overloaded->name.token)
                        : TYPE_NAME(parser, decayed_type(parser, (*argument)->type)));
    return arena_format(parser->arena, "(%s)", text_string(&text));
}

bool takes_count(const Type *signature, size_t count) {
    for (uint64_t i = count; i < signature->count; i++)
        if (!signature->parameters[i].fallback)
            return false;
    return count <= signature->count;
}

static Expr *parse_default_argument(Parser *parser, const Parameter *parameter, Scope *scope) {
    Body *body = parser->body;
    Bookmark bookmark = detour(parser, parameter->fallback, scope);
    parser->body = body;
    Expr *value = parse_initializer(parser, parameter->type);
    resume(parser, bookmark);
    return value;
}

void pass_arguments(Parser *parser, const Function *function, ExprList arguments, SourcePlace place,
                    ExprList *passed) {
    const Type *signature = function->type;
    if (!takes_count(signature, arguments.count))
        FAIL(parser, place, "'%s' takes %llu argument%s, but is given %zu", function->title,
             (unsigned long long)signature->count, signature->count == 1 ? "" : "s",
             arguments.count);
    for (size_t i = 0; i < signature->count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        if (i >= arguments.count) {
            LIST_PUSH(parser->arena, passed,
                      parse_default_argument(parser, parameter, function->declared_in));
            continue;
        }
        const char *purpose = "";
        if (conversion_fit(parser, arguments.items[i], parameter->type) == FIT_NONE)
            purpose =
                arena_format(parser->arena, "for argument %zu of '%s'", i + 1, function->title);
        refuse_destructor(parser, parameter->type, place);
        LIST_PUSH(parser->arena, passed,
                  convert_implicitly(parser, arguments.items[i], parameter->type, purpose));
    }
}

/* What a call gives: a reference stands for what it refers to. */
static Expr *result_of(Parser *parser, Expr *call) {
    complete_type(parser, call->type, call->place);
    refuse_destructor(parser, call->type, call->place);
    if (call->type->kind != TYPE_REFERENCE)
        return call;
    Expr *referred = make_dereference(parser, call, call->place);
    referred->is_expiring = call->type->variant == VARIANT_RVALUE;
    return referred;
}

Expr *make_call(Parser *parser, Function *function, ExprList arguments, SourcePlace place) {
    need_function(parser, function, place);
    bool constructs = function->is_constructor;
    Expr *call = make_node(parser, constructs ? EXPR_CONSTRUCT : EXPR_CALL,
                           constructs ? function->self : function->type->element, place,
                           arguments.count, arguments.items);
    call->function = function;
    call->is_constant &= function->is_builtin || function->is_constexpr;
    return result_of(parser, call);
}

static bool has_kind(ExprList arguments, TypeKind kind) {
    LIST_EACH (argument, &arguments)
        if ((*argument)->type->kind == kind)
            return true;
    return false;
}

/* The user's functions come first, but in CUDA they only overload the toolkit's own. */
static bool builtin_comes_first(const Parser *parser, const Builtin *builtin, Choice choice,
                                ExprList arguments) {
    if (!choice.function)
        return true;
    if (!is_cuda(parser) || builtin->is_borrowed || has_kind(arguments, TYPE_RECORD) ||
        has_kind(arguments, TYPE_VECTOR))
        return false;
    return choice.worst > FIT_QUALIFIED;
}

static Expr *call_builtin(Parser *parser, const Builtin *builtin, const Call *call,
                          bool must_suit) {
    ExprList operands = {0};
    LIST_EACH (argument, &call->arguments)
        LIST_PUSH(parser->arena, &operands,
                  builtin->keeps_objects ? *argument : convert_to_operand(parser, *argument));
    return builtin_call(parser, builtin, call->name, operands, must_suit);
}

static bool has_own_namespace(const Parser *parser, ExprList arguments) {
    LIST_EACH (argument, &arguments)
        if (associated_scope(parser, (*argument)->type))
            return true;

    return false;
}

/* Bodies are parsed last, but a function that is declared later must not win a call, unless a
 * template finds it by an argument. */
static FunctionList declared_before(Parser *parser, FunctionList functions, const Token *use,
                                    ExprList arguments) {
    const Scope *scope = parser->scope;
    if ((scope->is_templated && has_own_namespace(parser, arguments)) || scope->is_library)
        return functions;
    FunctionList earlier = {0};
    LIST_EACH (function, &functions)
        if ((*function)->is_library || (*function)->home->kind == SCOPE_CLASS ||
            (*function)->declared_at < use)
            LIST_PUSH(parser->arena, &earlier, *function);
    return earlier;
}

/* A class template's friends are unknown until an argument needs one of its instances. */
static void declare_friends(Parser *parser, void *context) {
    (void)context;
    const Token *opening = parser->token;
    size_t mark = begin_unevaluated(parser);
    ExprList arguments = parse_arguments(parser);
    LIST_EACH (argument, &arguments)
        complete_type(parser, (*argument)->type, opening->place);
    end_unevaluated(parser, mark);
    parser->token = opening;
}

Expr *parse_call(Parser *parser, const Name *name) {
    Call call = {.name = name->token};
    FunctionList candidates = {0};
    add_overloads(parser, &candidates, name->symbol);
    bool is_member = candidates.count && candidates.items[0]->home->kind == SCOPE_CLASS;
    const Builtin *builtin = is_member ? NULL : builtin_named(parser, name);
    bool may_be_associated = is_cuda(parser) && !name->qualifier && !is_member;
    if (!candidates.count && !builtin && may_be_associated && !call.name->spelling->is_declared)
        attempt(parser, declare_friends, NULL);
    if (!candidates.count && !builtin && !(may_be_associated && call.name->spelling->is_declared))
        fail_unknown_name(parser, name, "function");
    parse_call_arguments(parser, &call);
    if (is_member)
        call.object = object_for(parser, candidates.items[0]->home, call.name->place);
    LIST_EACH (argument, &call.arguments)
        if (may_be_associated)
            add_associated(parser, &candidates, call.name, (*argument)->type);
    if (!candidates.count && !builtin)
        fail_unknown_name(parser, name, "function");

    FunctionList earlier = declared_before(parser, candidates, name->end, call.arguments);
    bool has_later =
        earlier.count < candidates.count &&
        ((builtin && is_cuda(parser) && !builtin->is_borrowed &&
          !has_kind(call.arguments, TYPE_RECORD) && !has_kind(call.arguments, TYPE_VECTOR)) ||
         choose_overload(parser, earlier, &call).function);
    candidates = has_later ? earlier : candidates;
    Choice choice = choose_overload(parser, candidates, &call);
    if (builtin && (!call.wants_template || !candidates.count) &&
        builtin_comes_first(parser, builtin, choice, call.arguments)) {
        Expr *result = call_builtin(parser, builtin, &call, !candidates.count);
        if (result)
            return result;
    }
    return call_choice(parser, candidates, choice, &call);
}

void parse_call_arguments(Parser *parser, Call *call) {
    call->wants_template = at(parser, '<');
    if (call->wants_template)
        call->given = parse_template_arguments(parser);

    if (!at(parser, '('))
        fail_expected(parser, "'('");
    call->arguments = parse_arguments(parser);
}

Expr *parse_indirect_call(Parser *parser, Expr *callee) {
    SourcePlace place = parser->token->place;
    if (callee->kind == EXPR_OVERLOADED && !callee->overloaded->call.wants_template)
        return parse_call(parser, &callee->overloaded->name);
    if (callee->type->record)
        return call_method(parser, callee, "operator()", parse_arguments(parser));
    if (callee->type->kind != TYPE_FUNCTION_POINTER)
        FAIL(parser, place, "only a function can be called, but this is '%s'",
             TYPE_NAME(parser, callee->type));
    const Expr *constant = fold(parser, callee);
    Function *known = constant ? function_pointed_to(parser, constant) : NULL;
    const Function any = {
        .title = "a function pointer", .type = callee->type->element, .declared_in = parser->scope};
    ExprList passed = {0};
    if (!known)
        LIST_PUSH(parser->arena, &passed, callee);
    pass_arguments(parser, known ? known : &any, parse_arguments(parser), place, &passed);
    if (known)
        return make_call(parser, known, passed, callee->place);
    parser->calls_indirectly = true;
    return result_of(parser, make_node(parser, EXPR_CALL_INDIRECT, any.type->element, callee->place,
                                       passed.count, passed.items));
}
