/* A small host. It owns the particles, and a Lua script moves them in each frame. The script is
 * loaded again whenever its file changes; while it is broken, the last one that worked goes on.
 *
 *   game SCRIPT [--headless] [--frames N] [--particles N] [--paced]
 *
 * With no window it runs 600 frames as fast as it can, or at 60 a second if it is paced. */
#include "screen.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { USUAL_PARTICLES = 100000, MOST_PARTICLES = 100000000, HEADLESS_FRAMES = 600 };

static const double FRAME_SECONDS = 1.0 / 60, LOOK_SECONDS = 0.1;

typedef struct {
    const char *path;
    bool is_headless, is_paced;
    long frames, count; /* no frames means until the window is closed */

    Particle *particles;
    Script *script; /* NULL while there is none that works */
    struct stat file;
    double next_look, stepping_seconds; /* the first step, which compiles, is not timed */
    long steps;
} Game;

static volatile sig_atomic_t is_asked_to_quit;

static void ask_to_quit(int number) {
    (void)number;
    is_asked_to_quit = true;
}

static bool read_count(const char *word, long most, long *count) {
    char *end;
    *count = word ? strtol(word, &end, 10) : 0;
    return *count > 0 && *count <= most && !*end;
}

static bool read_options(Game *game, char **words) {
    for (game->path = *words; game->path && *++words;) {
        if (!strcmp(*words, "--headless"))
            game->is_headless = true;
        else if (!strcmp(*words, "--paced"))
            game->is_paced = true;
        else if (!strcmp(*words, "--frames") && read_count(words[1], __LONG_MAX__, &game->frames))
            words++;
        else if (!strcmp(*words, "--particles") &&
                 read_count(words[1], MOST_PARTICLES, &game->count))
            words++;
        else
            return false;
    }
    return game->path && *game->path != '-';
}

static void reload_if_changed(Game *game) {
    if (seconds_now() < game->next_look)
        return;
    struct stat file = {0};
    stat(game->path, &file);
    bool is_same = game->next_look && file.st_ino == game->file.st_ino &&
                   file.st_size == game->file.st_size &&
                   !memcmp(&file.st_mtim, &game->file.st_mtim, sizeof file.st_mtim);
    game->next_look = seconds_now() + LOOK_SECONDS;
    if (is_same)
        return;
    game->file = file;
    Script *script = script_load(game->path, game->particles, (size_t)game->count);
    if (script) {
        script_close(game->script);
        game->script = script;
        fprintf(stderr, "game: loaded %s\n", game->path);
    }
}

static void step(Game *game, const Moment *moment) {
    double start = seconds_now();
    if (script_step(game->script, moment)) {
        game->stepping_seconds += game->steps ? seconds_now() - start : 0;
        game->steps++;
    } else {
        script_close(game->script);
        game->script = NULL;
    }
}

static void play(Game *game) {
    Moment moment = {.dt = FRAME_SECONDS};
    for (long frame = 0; (frame < game->frames || !game->frames) && !is_asked_to_quit; frame++) {
        double end = seconds_now() + FRAME_SECONDS;
        reload_if_changed(game);
        if (game->script)
            step(game, &moment);
        if (!game->is_headless && !screen_show(game->particles, (size_t)game->count, &moment))
            return;
        moment.time += moment.dt;
        double left = end - seconds_now();
        if ((game->is_paced || !game->is_headless) && left > 0)
            nanosleep(&(struct timespec){.tv_nsec = (long)(left * 1e9)}, NULL);
    }
}

static void report(const Game *game) {
    double x = 0, y = 0;
    for (long i = 0; i < game->count; i++) {
        x += game->particles[i].x;
        y += game->particles[i].y;
    }
    printf("%ld steps of %ld particles, %.2f microseconds each; their centre is at %.4f, %.4f\n",
           game->steps, game->count,
           game->steps > 1 ? game->stepping_seconds * 1e6 / (double)(game->steps - 1) : 0,
           x / (double)game->count, y / (double)game->count);
}

int main(int count, char **words) {
    Game game = {.count = USUAL_PARTICLES};
    if (count < 2 || !read_options(&game, words + 1)) {
        fputs("usage: game SCRIPT [--headless] [--frames N] [--particles N] [--paced]\n", stderr);
        return 2;
    }
    if (!(game.particles = calloc((size_t)game.count, sizeof *game.particles))) {
        fputs("game: out of memory\n", stderr);
        return 1;
    }
    for (long i = 0; i < game.count; i++)
        game.particles[i] = (Particle){.x = (float)drand48(), .y = (float)drand48()};
    game.is_headless = game.is_headless || !screen_open();
    if (game.is_headless && !game.frames)
        game.frames = HEADLESS_FRAMES;

    signal(SIGINT, ask_to_quit);
    signal(SIGTERM, ask_to_quit);
    play(&game);
    bool was_running = game.script != NULL;
    script_close(game.script);
    report(&game);
    screen_close();
    free(game.particles);
    return was_running ? 0 : 1;
}
