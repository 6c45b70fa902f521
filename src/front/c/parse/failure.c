/* failure.c: failing, recovering from a failure, and the limits that keep parsing short. */
#include "front/c/cxx/cxx.h"

enum {
    MAX_NESTING = 256,
    MAX_DEPTH = 600,
    MAX_INSTANCE_DEPTH = 256,
    MAX_WORK = 20000000,
    WORK_OF_FAILING = 500,
};

static bool is_in_library(SourcePlace place) {
    return place.file && place.file->name == library_file_name;
}

void fail_as(Parser *parser, Failure kind, SourcePlace place, const char *format, ...) {
    Text text = {.arena = parser->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);

    const Origin *origin = parser->origin;
    bool blames_use = origin && is_in_library(place);
    Error error;
    source_error(&error, ERROR_SOURCE, blames_use ? origin->place : place, text_string(&text));
    parser->failure = kind;
    *parser->output->is_past_limit = kind == FAILURE_LIMIT;
    if (!origin || !origin->title || blames_use || !origin->place.file)
        arena_fail(parser->arena, ERROR_SOURCE, "%s", error.message);
    arena_fail(parser->arena, ERROR_SOURCE, "%s\n%s:%u: in '%s', which is used here", error.message,
               origin->place.file->name, origin->place.line, origin->title);
}

void fail_not_covered(Parser *parser, SourcePlace place, const char *what) {
    fail_as(parser, FAILURE_NOT_COVERED, place, "%s are not supported by this compiler", what);
}

void fail_again(Parser *parser, const char *message) {
    arena_fail(parser->arena, ERROR_SOURCE, "%s", message);
}

bool can_wait(const Parser *parser, SourcePlace place) {
    return parser->wants_signatures || parser->failure == FAILURE_NOT_COVERED ||
           parser->failure == FAILURE_UNKNOWN_TRAIT || place.file != parser->main_file ||
           parser->scope->is_templated ||
           (parser->failure == FAILURE_UNKNOWN && parser->lacks_headers);
}

void spend(Parser *parser, size_t work) {
    parser->work += work;
    if (parser->work > MAX_WORK)
        fail_as(parser, FAILURE_LIMIT, parser->token->place,
                "the source is too complex: with its templates, it passes the limit of %d steps",
                MAX_WORK);
}

void nest(Parser *parser) {
    if (++parser->nesting > MAX_NESTING)
        fail_as(parser, FAILURE_LIMIT, parser->token->place,
                "this is nested too deeply: the limit is %d levels", MAX_NESTING);
    if (++parser->depth > MAX_DEPTH)
        fail_as(
            parser, FAILURE_LIMIT, parser->token->place,
            "this is nested too deeply: with all that is waiting for it, the limit is %d levels",
            MAX_DEPTH);
}

void unnest(Parser *parser) {
    parser->nesting--;
    parser->depth--;
}

static Bookmark bookmark_of(const Parser *parser) {
    return (Bookmark){parser->token,   parser->scope, parser->body,     parser->origin,
                      parser->nesting, parser->depth, parser->in_angles};
}

Bookmark detour(Parser *parser, const Token *token, Scope *scope) {
    Bookmark bookmark = bookmark_of(parser);
    resume(parser, (Bookmark){token, scope, NULL, parser->origin, 0, parser->depth, false});
    nest(parser);
    return bookmark;
}

void resume(Parser *parser, Bookmark bookmark) {
    parser->token = bookmark.token;
    parser->scope = bookmark.scope;
    parser->body = bookmark.body;
    parser->origin = bookmark.origin;
    parser->nesting = bookmark.nesting;
    parser->depth = bookmark.depth;
    parser->in_angles = bookmark.in_angles;
}

const Origin *make_origin(Parser *parser, const char *title, SourcePlace place) {
    const Origin *outer = parser->origin;
    Origin origin = {title, outer && is_in_library(place) ? outer->place : place,
                     outer ? outer->depth + 1 : 1};
    if (origin.depth > MAX_INSTANCE_DEPTH)
        fail_as(parser, FAILURE_LIMIT, place,
                "templates are nested too deeply: the limit is %d instances, each needed by the "
                "one before",
                MAX_INSTANCE_DEPTH);
    return arena_copy(parser->arena, &origin, sizeof origin);
}

typedef struct {
    Parser *parser;
    Work *work;
    void *context;
} Attempt;

static void run_attempt(void *context) {
    const Attempt *job = context;
    job->work(job->parser, job->context);
}

const char *attempt(Parser *parser, Work *work, void *context) {
    Bookmark start = bookmark_of(parser);
    size_t unfinished = parser->unfinished.count;
    const Error *error = &parser->output->error;
    parser->failure = FAILURE_MISTAKE;
    if (arena_try(parser->arena, run_attempt, &(Attempt){parser, work, context},
                  &parser->output->error))
        return NULL;
    if (error->kind != ERROR_SOURCE || parser->failure == FAILURE_LIMIT)
        arena_fail(parser->arena, error->kind, "%s", error->message);

    const char *message = arena_string(parser->arena, error->message, strlen(error->message));
    while (parser->unfinished.count > unfinished)
        *parser->unfinished.items[--parser->unfinished.count] = message;
    resume(parser, start);
    parser->last_name.start = NULL;
    spend(parser, WORK_OF_FAILING);
    return message;
}

const char *attempt_substitution(Parser *parser, Work *work, void *context) {
    bool was_substituting = parser->is_substituting;
    parser->is_substituting = true;
    const char *error = attempt(parser, work, context);
    parser->is_substituting = was_substituting;
    if (error && parser->failure == FAILURE_UNKNOWN_TRAIT)
        fail_again(parser, error);
    return error;
}

bool is_strict(const Parser *parser) {
    return parser->is_substituting && !parser->body;
}
