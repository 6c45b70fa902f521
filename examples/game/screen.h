/* screen.h: the game's window, where SDL2 is installed. */
#ifndef GAME_SCREEN_H
#define GAME_SCREEN_H

#include "script.h"

/* False, after saying why, if there can be no window. */
bool screen_open(void);

/* Draws a frame and reads the mouse. False once the window has been closed. */
bool screen_show(const Particle *particles, size_t count, Moment *moment);

void screen_close(void);

#endif
