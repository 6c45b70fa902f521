/* script.h: runs the game's Lua script so that nothing in it can stall or crash the game. */
#ifndef GAME_SCRIPT_H
#define GAME_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    float x, y, vx, vy;
} Particle;

typedef struct {
    double time, dt;
    bool is_pressed;
    double mouse_x, mouse_y;
} Moment;

typedef struct Script Script;

/* NULL, after saying why on standard error, if the script is broken. It borrows the particles. */
Script *script_load(const char *path, Particle *particles, size_t count);

/* False, after saying why, if the script failed or ran away. */
bool script_step(Script *script, const Moment *moment);

/* Accepts NULL. */
void script_close(Script *script);

double seconds_now(void);

#endif
