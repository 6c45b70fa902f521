/* condition.c: the expressions of #if and #elif, whose integers all have 64 bits. */
#include "front/c/literal.h"
#include "front/c/preprocessor.h"

#include <string.h>

typedef struct {
    uint64_t bits;
    bool is_unsigned;
} Integer;

typedef struct {
    Preprocessor *preprocessor;
    Token token; /* the next one */
    unsigned depth;
    unsigned unevaluated; /* how many enclosing operands are passed over by &&, || or ?: */
} Condition;

static Integer read_expression(Condition *condition);

static Integer truth(bool value) {
    return (Integer){value, false};
}

static _Noreturn void fail_expected(const Condition *condition, const char *what) {
    const Token *token = &condition->token;
    Arena *arena = condition->preprocessor->arena;
    if (token->kind == TOKEN_END)
        source_fail(arena, token->place, "expected %s at the end of the #if expression", what);
    source_fail(arena, token->place, "expected %s before '%.100s' in the #if expression", what,
                token->spelling->text);
}

static void advance(Condition *condition) {
    condition->token = expand_next(condition->preprocessor);
}

static bool accept(Condition *condition, const char *text) {
    if (!token_is(&condition->token, text))
        return false;
    advance(condition);
    return true;
}

static void expect_closing(Condition *condition) {
    if (!accept(condition, ")"))
        fail_expected(condition, "')'");
}

static Integer read_nested(Condition *condition, Integer (*read)(Condition *), bool is_evaluated) {
    if (++condition->depth > MAX_NESTING)
        source_fail(condition->preprocessor->arena, condition->token.place,
                    "the #if expression is nested too deeply: over %d levels", MAX_NESTING);
    condition->unevaluated += !is_evaluated;
    Integer value = read(condition);
    condition->unevaluated -= !is_evaluated;
    condition->depth--;
    return value;
}

static Integer read_defined(Condition *condition) {
    Preprocessor *preprocessor = condition->preprocessor;
    condition->token = expand_next_as_written(preprocessor);
    bool is_enclosed = token_is(&condition->token, "(");
    if (is_enclosed)
        condition->token = expand_next_as_written(preprocessor);
    if (condition->token.kind != TOKEN_NAME)
        fail_expected(condition, "a macro name");
    Integer value = truth(macro_find(preprocessor, condition->token.spelling) != NULL);
    advance(condition);
    if (is_enclosed)
        expect_closing(condition);
    return value;
}

static Integer read_has_include(Condition *condition) {
    advance(condition);
    if (!token_is(&condition->token, "("))
        fail_expected(condition, "'('");
    Integer value = truth(include_exists(condition->preprocessor));
    advance(condition);
    expect_closing(condition);
    return value;
}

static Integer read_name(Condition *condition) {
    Token name = condition->token;
    if (token_is(&name, "defined"))
        return read_defined(condition);
    if (token_is(&name, "__has_include"))
        return read_has_include(condition);
    advance(condition);
    if (token_is(&condition->token, "("))
        source_fail(condition->preprocessor->arena, name.place,
                    "'%.100s' is not a macro, so #if cannot call it", name.spelling->text);
    return truth(token_is(&name, "true"));
}

static Integer read_literal(Condition *condition) {
    Arena *arena = condition->preprocessor->arena;
    Token token = condition->token;
    Literal literal = literal_value(arena, &token);
    if (ir_type_is_float(dtype_info[literal.dtype].value))
        source_fail(arena, token.place, "#if takes only integers, not %.100s",
                    token.spelling->text);
    advance(condition);
    if (literal.dtype == DTYPE_I32)
        return (Integer){(uint64_t)(int64_t)literal.value.i32, false};
    bool has_suffix = strpbrk(token.spelling->text, "uU") != NULL;
    return (Integer){literal.value.bits, has_suffix || literal.value.bits > INT64_MAX};
}

static Integer read_unary(Condition *condition) {
    TokenKind kind = condition->token.kind;
    if (kind == TOKEN_NAME)
        return read_name(condition);
    if (kind == TOKEN_NUMBER || kind == TOKEN_CHARACTER)
        return read_literal(condition);
    if (accept(condition, "(")) {
        Integer value = read_nested(condition, read_expression, true);
        expect_closing(condition);
        return value;
    }
    char sign = condition->token.spelling->text[0];
    if (condition->token.spelling->length != 1 || !strchr("+-~!", sign))
        fail_expected(condition, "a value");
    advance(condition);
    Integer value = read_nested(condition, read_unary, true);
    if (sign == '!')
        return truth(!value.bits);
    if (sign != '+')
        value.bits = sign == '-' ? 0 - value.bits : ~value.bits;
    return value;
}

typedef enum {
    OR,
    AND,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    EQUAL,
    UNEQUAL,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    NO_OPERATOR,
} Operator;

static const struct {
    char text[3];
    int precedence;
} operators[] = {
    [OR] = {"||", 1},          [AND] = {"&&", 2},      [BIT_OR] = {"|", 3},
    [BIT_XOR] = {"^", 4},      [BIT_AND] = {"&", 5},   [EQUAL] = {"==", 6},
    [UNEQUAL] = {"!=", 6},     [LESS] = {"<", 7},      [GREATER] = {">", 7},
    [AT_MOST] = {"<=", 7},     [AT_LEAST] = {">=", 7}, [SHIFT_LEFT] = {"<<", 8},
    [SHIFT_RIGHT] = {">>", 8}, [ADD] = {"+", 9},       [SUBTRACT] = {"-", 9},
    [MULTIPLY] = {"*", 10},    [DIVIDE] = {"/", 10},   [REMAINDER] = {"%", 10},
    [NO_OPERATOR] = {"", 0},
};

static Operator find_operator(const Token *token) {
    Operator found = OR;
    while (found != NO_OPERATOR && !token_is(token, operators[found].text))
        found++;
    return found;
}

static bool is_negative(Integer value) {
    return !value.is_unsigned && value.bits > INT64_MAX;
}

static uint64_t magnitude(Integer value) {
    return is_negative(value) ? 0 - value.bits : value.bits;
}

static bool is_less(Integer left, Integer right) {
    return is_negative(left) != is_negative(right) ? is_negative(left) : left.bits < right.bits;
}

/* As in gcc, a negative count shifts the other way. */
static Integer shift(Integer value, Integer count, bool is_left) {
    uint64_t distance = magnitude(count), fill = is_negative(value) ? UINT64_MAX : 0;
    if (is_left != is_negative(count))
        value.bits = distance < 64 ? value.bits << distance : 0;
    else
        value.bits = distance < 64 ? ((value.bits ^ fill) >> distance) ^ fill : fill;
    return value;
}

static uint64_t quotient(Integer left, Integer right) {
    uint64_t size = right.bits ? magnitude(left) / magnitude(right) : 0;
    return is_negative(left) != is_negative(right) ? 0 - size : size;
}

static Integer apply(Operator operation, Integer left, Integer right) {
    if (operation == SHIFT_LEFT || operation == SHIFT_RIGHT)
        return shift(left, right, operation == SHIFT_LEFT);
    left.is_unsigned = right.is_unsigned = left.is_unsigned || right.is_unsigned;
    switch (operation) {
    case OR: return truth(left.bits || right.bits);
    case AND: return truth(left.bits && right.bits);
    case EQUAL: return truth(left.bits == right.bits);
    case UNEQUAL: return truth(left.bits != right.bits);
    case LESS: return truth(is_less(left, right));
    case GREATER: return truth(is_less(right, left));
    case AT_MOST: return truth(!is_less(right, left));
    case AT_LEAST: return truth(!is_less(left, right));
    case BIT_OR: left.bits |= right.bits; break;
    case BIT_XOR: left.bits ^= right.bits; break;
    case BIT_AND: left.bits &= right.bits; break;
    case ADD: left.bits += right.bits; break;
    case SUBTRACT: left.bits -= right.bits; break;
    case MULTIPLY: left.bits *= right.bits; break;
    case DIVIDE: left.bits = quotient(left, right); break;
    default: left.bits -= quotient(left, right) * right.bits; break;
    }
    return left;
}

/* Reads operators that bind more tightly than `precedence`. */
static Integer read_binary(Condition *condition, int precedence) {
    Integer left = read_unary(condition);
    for (;;) {
        Operator operation = find_operator(&condition->token);
        if (operators[operation].precedence <= precedence)
            return left;
        SourcePlace place = condition->token.place;
        advance(condition);
        bool is_decided = operation == (left.bits ? OR : AND);
        condition->unevaluated += is_decided;
        Integer right = read_binary(condition, operators[operation].precedence);
        condition->unevaluated -= is_decided;
        if ((operation == DIVIDE || operation == REMAINDER) && !right.bits &&
            !condition->unevaluated)
            source_fail(condition->preprocessor->arena, place, "division by zero in #if");
        left = apply(operation, left, right);
    }
}

static Integer read_choice(Condition *condition) {
    Integer test = read_binary(condition, 0);
    if (!accept(condition, "?"))
        return test;
    Integer first = read_nested(condition, read_expression, test.bits != 0);
    if (!accept(condition, ":"))
        fail_expected(condition, "':'");
    Integer second = read_nested(condition, read_choice, test.bits == 0);
    return (Integer){test.bits ? first.bits : second.bits, first.is_unsigned || second.is_unsigned};
}

static Integer read_expression(Condition *condition) {
    Integer value = read_choice(condition);
    while (accept(condition, ","))
        value = read_choice(condition);
    return value;
}

bool condition_holds(Preprocessor *preprocessor) {
    Condition condition = {.preprocessor = preprocessor};
    advance(&condition);
    Integer value = read_expression(&condition);
    if (condition.token.kind != TOKEN_END)
        fail_expected(&condition, "an operator");
    return value.bits != 0;
}
