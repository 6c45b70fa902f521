/* calls.c: choosing among overloads and built-ins, and passing arguments. */
#include "front/c/builtin/builtin.h"

#include <limits.h>

enum { UNSUITABLE = INT_MAX };

typedef struct {
    Function *function; /* NULL when none is suitable */
    bool is_exact, is_ambiguous;
} Choice;

const char *describe_arguments(Parser *parser, ExprList arguments) {
    Text text = {.arena = parser->arena};
    LIST_EACH (argument, &arguments)
        text_format(&text, "%s%s", text.length ? ", " : "",
                    TYPE_NAME(parser, decayed_type(parser, (*argument)->type)));
    return arena_format(parser->arena, "(%s)", text_string(&text));
}

static bool takes_count(const Type *signature, size_t count) {
    for (uint64_t i = count; i < signature->count; i++)
        if (!signature->parameters[i].fallback)
            return false;
    return count <= signature->count;
}

/* Each grade of fit outweighs any usual number of better ones. */
static int cost_of_call(Parser *parser, const Type *signature, ExprList arguments) {
    static const int costs[] = {[FIT_QUALIFIED] = 1, [FIT_PROMOTED] = 32, [FIT_CONVERTED] = 1024};
    if (!takes_count(signature, arguments.count))
        return UNSUITABLE;
    int cost = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        Fit fit = conversion_fit(parser, arguments.items[i], signature->parameters[i].type);
        if (fit == FIT_NONE)
            return UNSUITABLE;
        cost += costs[fit];
    }
    return cost;
}

static Choice choose(Parser *parser, Function *overloads, ExprList arguments) {
    Choice choice = {0};
    int lowest = UNSUITABLE;
    for (Function *function = overloads; function; function = function->next_overload) {
        int cost = cost_of_call(parser, function->type, arguments);
        if (cost < lowest)
            choice = (Choice){.function = function, .is_exact = cost <= (int)arguments.count};
        else if (cost == lowest && choice.function)
            choice.is_ambiguous = true;
        lowest = cost < lowest ? cost : lowest;
    }
    return choice;
}

Expr *convert_argument(Parser *parser, Expr *argument, const Type *type, const Token *callee,
                       size_t position) {
    const char *purpose = "";
    if (conversion_fit(parser, argument, type) == FIT_NONE)
        purpose =
            arena_format(parser->arena, "for argument %zu of '%s'", position + 1, text_of(callee));
    return convert_implicitly(parser, argument, type, purpose);
}

Expr *make_call(Parser *parser, Function *function, ExprList arguments, SourcePlace place) {
    const Type *result = function->type->element;
    Expr *call = make_node(parser, EXPR_CALL, result, place, arguments.count, arguments.items);
    call->function = function;
    call->is_constant &= function->is_builtin || (function->is_constexpr && function->body);
    return result->kind == TYPE_REFERENCE ? make_dereference(parser, call, place) : call;
}

static Expr *call_function(Parser *parser, const Token *name, Function *function,
                           ExprList arguments) {
    const Type *signature = function->type;
    if (function->is_kernel && is_cuda(parser))
        FAIL(parser, name->place,
             "'%s' is a kernel, so device code cannot call it; make it a __device__ function",
             text_of(name));
    if (!takes_count(signature, arguments.count))
        FAIL(parser, name->place, "'%s' takes %llu argument%s, but is given %zu", text_of(name),
             (unsigned long long)signature->count, signature->count == 1 ? "" : "s",
             arguments.count);
    if (function->is_constexpr)
        parse_body(parser, function);
    ExprList passed = {0};
    for (size_t i = 0; i < signature->count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        LIST_PUSH(parser->arena, &passed,
                  i < arguments.count
                      ? convert_argument(parser, arguments.items[i], parameter->type, name, i)
                      : parameter->fallback);
    }
    return make_call(parser, function, passed, name->place);
}

static Expr *call_choice(Parser *parser, const Token *name, Choice choice, ExprList arguments) {
    if (choice.is_ambiguous)
        FAIL(parser, name->place, "this call is ambiguous: more than one '%s' suits %s",
             text_of(name), describe_arguments(parser, arguments));
    return call_function(parser, name, choice.function, arguments);
}

/* The user's functions come first, but in CUDA they only overload the toolkit's own. */
Expr *parse_call(Parser *parser, const Token *name) {
    const Symbol *symbol = scope_find(parser, name);
    Function *overloads = symbol && symbol->kind == SYMBOL_FUNCTION ? symbol->function : NULL;
    const Builtin *builtin = builtin_find(parser, parser->language, text_of(name));
    if (!overloads && !builtin)
        fail_unknown(parser, name, "function");
    ExprList arguments = parse_arguments(parser);

    Choice choice = choose(parser, overloads, arguments);
    bool competes = builtin && is_cuda(parser) && !builtin->is_borrowed && !choice.is_exact;
    if (builtin && (!choice.function || competes)) {
        Expr *call = builtin_call(parser, builtin, name, arguments, !overloads);
        if (call)
            return call;
    }
    if (choice.function)
        return call_choice(parser, name, choice, arguments);
    if (!overloads || overloads->next_overload)
        FAIL(parser, name->place, "no version of '%s' takes %s", text_of(name),
             describe_arguments(parser, arguments));
    return call_function(parser, name, overloads, arguments);
}

static bool is_class(const Expr *operand) {
    return operand && (operand->type->kind == TYPE_RECORD || operand->type->kind == TYPE_VECTOR);
}

Expr *call_operator(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    if (!is_cuda(parser) || (!is_class(left) && !is_class(right)))
        return NULL;
    const Token *name =
        make_name(parser, arena_format(parser->arena, "operator%s", text_of(sign)), sign->place);
    const Symbol *symbol = scope_find(parser, name);
    ExprList operands = {.items = (Expr *[]){left, right}, .count = right ? 2 : 1};
    Choice choice = choose(parser, symbol ? symbol->function : NULL, operands);
    return choice.function ? call_choice(parser, name, choice, operands) : NULL;
}
