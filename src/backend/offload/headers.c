/* A driver's preprocessor has its own macros and search order, so ours cannot say what it reads.
 * This errs toward too much instead: every header named in any branch, in every folder. */
#include "backend/offload/headers.h"

#include "base/map.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

static const char BLANKS[] = " \t\v\f";

typedef struct {
    const char *text, *folder;
} Includer;

typedef struct {
    Arena arena;
    const Build *build;
    CacheKey *key;
    Map seen;
    LIST(Includer) includers;
} Survey;

static _Noreturn void give_up(Survey *survey) {
    arena_fail(&survey->arena, ERROR_SOURCE, "its headers cannot be told");
}

/* Continued lines are joined, and a zero byte, which would end our search, becomes a blank. */
static void add_includer(Survey *survey, const char *text, size_t length, const char *folder) {
    char *joined = ARENA_ARRAY(&survey->arena, char, length + 1), *end = joined;
    for (const char *at = text; at < text + length; at++) {
        size_t gap = *at == '\\' ? strspn(at + 1, " \t\r") : 0;
        if (*at == '\\' && at[1 + gap] == '\n')
            at += 1 + gap;
        else
            *end++ = *at ? *at : ' ';
    }
    LIST_PUSH(&survey->arena, &survey->includers, (Includer){joined, folder});
}

static void look_in(Survey *survey, const char *root, const char *name) {
    Arena *arena = &survey->arena;
    const char *path = *name == '/' ? name : arena_format(arena, "%s/%s", root, name);
    const char *folder = arena_string(arena, path, (size_t)(strrchr(path, '/') + 1 - path));
    struct stat status, folder_status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode) || stat(folder, &folder_status) != 0)
        return;
    cache_key_add_text(survey->key, path);
    /* A file that is linked into two folders may include other files from each. */
    const uint64_t identity[] = {status.st_dev, status.st_ino, folder_status.st_dev,
                                 folder_status.st_ino};
    void **known = map_place(arena, &survey->seen, identity, sizeof identity);
    if (!*known) {
        SourceFile file = source_read(arena, path, (SourcePlace){0});
        CacheKey contents = cache_key("header");
        cache_key_add(&contents, file.text, file.length);
        *known = arena_copy(arena, &contents, sizeof contents);
        add_includer(survey, file.text, file.length, folder);
    }
    cache_key_add(survey->key, *known, sizeof(CacheKey));
}

/* Whether `word` may name a directive, however its # is spelt, or ends __has_include. */
static bool may_read_a_file(const char *text, const char *word) {
    static const char *const leads[] = {"#", "%:", "?\?=", "*/", "__has_"};
    while (word > text && strchr(BLANKS, word[-1]))
        word--;
    for (size_t i = 0; i < COUNT_OF(leads); i++) {
        size_t length = strlen(leads[i]);
        if ((size_t)(word - text) >= length && !strncmp(word - length, leads[i], length))
            return true;
    }
    return false;
}

static const char *header_name(Survey *survey, const char *text) {
    text += strspn(text, " \t(");
    if (*text != '"' && *text != '<')
        give_up(survey);
    size_t length = strcspn(text + 1, *text == '"' ? "\"\r\n" : ">\r\n");
    return arena_string(&survey->arena, text + 1, length);
}

static void follow(Survey *survey, Includer includer, const char *directive) {
    for (const char *at = includer.text; (at = strstr(at, directive)); at++) {
        if (!may_read_a_file(includer.text, at))
            continue;
        const char *name = header_name(survey, at + strlen(directive));
        look_in(survey, includer.folder, name);
        look_in(survey, ".", name);
        for (size_t i = 0; i < survey->build->include_count; i++)
            look_in(survey, survey->build->include_folders[i], name);
    }
}

static void follow_all(void *context) {
    static const char *const directives[] = {"include", "import", "embed"};
    Survey *survey = context;
    add_includer(survey, survey->build->text, strlen(survey->build->text), ".");
    for (size_t i = 0; i < survey->includers.count; i++)
        for (size_t j = 0; j < COUNT_OF(directives); j++)
            follow(survey, survey->includers.items[i], directives[j]);
}

bool headers_add_to_key(CacheKey *key, const Build *build) {
    Survey survey = {.build = build, .key = key};
    Error ignored;
    bool are_known = arena_try(&survey.arena, follow_all, &survey, &ignored);
    arena_free(&survey.arena);
    return are_known;
}
