/* overloads.c: choosing the function that suits a call best, and calling it. */
#include "front/c/cxx/cxx.h"

/* How the object, or an argument, suits a candidate. */
typedef struct {
    Fit fit;
    TypeKind kind; /* of the parameter */
    bool is_rvalue;
    unsigned qualifiers; /* of what a reference or pointer leads to */
} Match;

typedef struct {
    Function *function;
    Match *matches; /* the object's comes first */
    int rank;       /* of a template; -1 for any other function */
    Fit worst;
} Candidate;

static bool is_member(const Function *function) {
    return function->home->kind == SCOPE_CLASS;
}

/* An operator's left operand is a method's object. */
static ExprList arguments_for(const Function *function, const Call *call) {
    if (!call->is_operator || !is_member(function))
        return call->arguments;
    return (ExprList){call->arguments.items + 1, call->arguments.count - 1, 0};
}

static bool wants_temporary(const Function *method) {
    return method->type->variant == VARIANT_RVALUE;
}

static bool suits_constness(const Function *method, const Expr *object) {
    return !(object->type->qualifiers & ~method->self->qualifiers & QUALIFIER_CONST);
}

bool suits_object(const Function *method, const Expr *object) {
    return suits_constness(method, object) && (!wants_temporary(method) || is_temporary(object));
}

static bool match_arguments(Parser *parser, Candidate *candidate, const Call *call) {
    const Function *function = candidate->function;
    ExprList arguments = arguments_for(function, call);
    if (!takes_count(function->type, arguments.count) ||
        (call->is_conversion && function->is_explicit))
        return false;
    Match *match = candidate->matches =
        ARENA_ARRAY(parser->arena, Match, call->arguments.count + 1);
    if (call->object && function->self) {
        if (!suits_object(function, call->object))
            return false;
        bool drops_volatile =
            call->object->type->qualifiers & ~function->self->qualifiers & QUALIFIER_VOLATILE;
        *match = (Match){drops_volatile ? FIT_CONVERTED : FIT_EXACT, TYPE_REFERENCE,
                         wants_temporary(function), function->self->qualifiers};
    }
    match += !call->is_operator || is_member(function);
    for (size_t i = 0; i < arguments.count; i++) {
        const Type *type = function->type->parameters[i].type;
        Fit fit =
            (call->is_conversion ? standard_fit : conversion_fit)(parser, arguments.items[i], type);
        if (fit == FIT_NONE)
            return false;
        bool is_indirect = type->dtype == DTYPE_POINTER;
        match[i] = (Match){fit, type->kind, type->variant == VARIANT_RVALUE,
                           is_indirect ? type->element->qualifiers : 0};
        candidate->worst = fit > candidate->worst ? fit : candidate->worst;
    }
    return true;
}

/* Negative if `left` is the better. */
static int compare_matches(Match left, Match right) {
    if (left.fit != right.fit)
        return left.fit < right.fit ? -1 : 1;
    if (left.kind != right.kind)
        return 0;
    if (left.is_rvalue != right.is_rvalue)
        return left.is_rvalue ? -1 : 1;
    return __builtin_popcount(left.qualifiers) - __builtin_popcount(right.qualifiers);
}

static bool is_better(const Candidate *left, const Candidate *right, size_t count) {
    bool wins = false;
    for (size_t i = 0; i < count; i++) {
        int order = compare_matches(left->matches[i], right->matches[i]);
        if (order > 0)
            return false;
        wins |= order < 0;
    }
    if (wins || left->rank != right->rank)
        return wins || left->rank < 0 || (right->rank >= 0 && left->rank > right->rank);
    const Function *one = left->function, *other = right->function;
    /* The source's own version hides the library's, and a derived class's hides its base's. */
    if (!one->inherited != !other->inherited)
        return !one->inherited;
    if (one->is_library != other->is_library)
        return other->is_library;
    if (one->home != other->home)
        return is_member(one) && is_member(other) &&
               type_depth(one->home->type) > type_depth(other->home->type);
    /* A template that is declared twice gives two candidates. */
    return left->rank >= 0 && type_identical_parameters(one->type, other->type) &&
           (!other->body_start && (one->body_start || one->name < other->name));
}

Choice choose_overload(Parser *parser, FunctionList functions, const Call *call) {
    Choice choice = {0};
    LIST(Candidate) viable = {0};
    nest(parser);
    spend(parser, functions.count * (call->arguments.count + 1));
    LIST_EACH (function, &functions) {
        Candidate candidate = {.rank = -1};
        ExprList arguments = arguments_for(*function, call);
        if (!(*function)->type)
            candidate.function = instance_for_call(parser, *function, call, arguments,
                                                   &candidate.rank, &choice.failure);
        else if (!call->wants_template)
            candidate.function = version_for_call(parser, *function, arguments);
        if (candidate.function && match_arguments(parser, &candidate, call))
            LIST_PUSH(parser->arena, &viable, candidate);
    }
    unnest(parser);
    const Candidate *best = viable.items;
    if (!best)
        return choice;
    size_t count = call->arguments.count + 1;
    LIST_EACH (candidate, &viable)
        best = is_better(candidate, best, count) ? candidate : best;
    LIST_EACH (candidate, &viable)
        choice.is_ambiguous |= candidate != best && !is_better(best, candidate, count);
    choice.function = best->function;
    choice.worst = best->worst;
    return choice;
}

static _Noreturn void fail_unsuitable(Parser *parser, FunctionList functions, Choice choice,
                                      const Call *call) {
    SourcePlace place = call->name->place;
    const Function *only =
        functions.count == 1 && functions.items[0]->type ? functions.items[0] : NULL;
    if (only && call->wants_template)
        FAIL(parser, place, "'%s' is not a template", only->title);
    if (only && only->self && call->object && !suits_constness(only, call->object))
        FAIL(parser, place, "'%s' is not a const method, but its object is const", only->title);
    if (only) /* this says which argument is wrong */
        pass_arguments(parser, only, call->arguments, place, &(ExprList){0});
    bool is_library = functions.count && functions.items[0]->is_library;
    fail_as(parser, is_library ? FAILURE_NOT_COVERED : FAILURE_MISTAKE, place,
            "no version of '%s' takes %s%s%s", text_of(call->name),
            describe_arguments(parser, call->arguments),
            choice.failure ? "; a template is ruled out: " : "",
            choice.failure ? choice.failure : "");
}

static Expr *pass_object(Parser *parser, const Function *function, const Call *call) {
    if (!call->object)
        FAIL(parser, call->name->place, "'%s' is a method, so it needs an object", function->title);
    return make_address(parser, convert_to_base(parser, call->object, function->self),
                        call->object->place);
}

Expr *call_choice(Parser *parser, FunctionList functions, Choice choice, const Call *call) {
    Function *function = choice.function;
    SourcePlace place = call->name->place;
    const char *unread = map_get(&parser->unread, &call->name->spelling, sizeof(Spelling *));
    if (unread)
        fail_because(parser, unread, text_of(call->name), place);
    if (!function)
        fail_unsuitable(parser, functions, choice, call);
    if (choice.is_ambiguous)
        FAIL(parser, place, "this call is ambiguous: more than one '%s' suits %s",
             function->is_constructor ? function->title : text_of(call->name),
             describe_arguments(parser, call->arguments));
    if (function->is_kernel && is_cuda(parser))
        FAIL(parser, place,
             "'%s' is a kernel, so device code cannot call it; make it a __device__ function",
             function->title);
    if (function->is_deleted)
        find_definition(parser, function);
    if (function->is_deleted)
        FAIL(parser, place, "the version of '%s' that suits %s is deleted", function->title,
             describe_arguments(parser, call->arguments));

    ExprList passed = {0};
    if (function->self && !function->is_constructor)
        LIST_PUSH(parser->arena, &passed, pass_object(parser, function, call));
    pass_arguments(parser, function, arguments_for(function, call), place, &passed);
    Expr *result = make_call(parser, function, passed, place);
    if (call->assigns)
        (result->kind == EXPR_DEREFERENCE ? result->operands[0] : result)->first = 1;
    bool is_static = !function->self && call->object && is_member(function);
    return is_static ? after_evaluating(parser, call->object, result) : result;
}

Expr *call_best(Parser *parser, FunctionList functions, const Call *call) {
    return call_choice(parser, functions, choose_overload(parser, functions, call), call);
}

static bool is_class(const Expr *operand) {
    return operand && (operand->type->kind == TYPE_RECORD || operand->type->kind == TYPE_VECTOR);
}

static bool is_enum(const Expr *operand) {
    return operand && operand->type->enumeration;
}

static bool is_number(Parser *parser, Expr *operand) {
    return conversion_fit(parser, operand, type_scalar(DTYPE_F64)) != FIT_NONE;
}

/* `function` needs a conversion by the user's code. So may the built-in operator, for numbers. */
static bool prefers_built_in(Parser *parser, const Function *function, Expr *left, Expr *right) {
    const Type *signature = function->type;
    bool takes_left =
        function->self || standard_fit(parser, left, signature->parameters[0].type) != FIT_NONE;
    bool takes_right =
        standard_fit(parser, right, signature->parameters[signature->count - 1].type) != FIT_NONE;
    bool takes_an_object = (takes_left && is_class(left)) || (takes_right && is_class(right));
    return (!takes_an_object || function->is_library) && is_number(parser, left) &&
           is_number(parser, right);
}

Expr *call_operator(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    bool has_class = is_class(left) || is_class(right);
    if (!is_cuda(parser) || parser->prelude == parser ||
        (!has_class && !is_enum(left) && !is_enum(right)))
        return NULL;
    const Token *name =
        make_name(parser, arena_format(parser->arena, "operator%s", text_of(sign)), sign->place);
    Call call = {.name = name,
                 .object = left,
                 .arguments = {(Expr *[]){left, right}, right ? 2 : 1, 0},
                 .is_operator = true,
                 .assigns = keyword_of(sign) & ASSIGNING || keyword_of(sign) == '='};
    FunctionList functions = find_methods(parser, left->type, text_of(name));
    LIST_EACH (operand, &call.arguments)
        add_associated(parser, &functions, name, (*operand)->type);
    /* The class around the call does not hide the operators outside it. */
    Scope *scope = parser->scope;
    parser->scope = scope_around(scope, SCOPE_CLASS) ? scope_around(scope, SCOPE_NAMESPACE) : scope;
    add_overloads(parser, &functions,
                  name->spelling->is_declared ? scope_find(parser, name) : NULL);
    parser->scope = scope;

    Choice choice = choose_overload(parser, functions, &call);
    if (!choice.function || (!has_class && choice.worst > FIT_QUALIFIED))
        return NULL;
    if (choice.worst >= FIT_USER && !call.assigns && right &&
        prefers_built_in(parser, choice.function, left, right))
        return NULL;
    return call_choice(parser, functions, choice, &call);
}
