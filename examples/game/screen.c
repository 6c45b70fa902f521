#include "screen.h"

#include <stdio.h>

#ifdef WITH_SDL
#include <SDL.h>

enum { SIDE = 768, GLOW = 0x102850 };

static SDL_Window *window;
static SDL_Surface *canvas;

bool screen_open(void) {
    if (SDL_Init(SDL_INIT_VIDEO) == 0)
        window = SDL_CreateWindow("lua-gpu", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, SIDE,
                                  SIDE, 0);
    canvas =
        window ? SDL_CreateRGBSurfaceWithFormat(0, SIDE, SIDE, 32, SDL_PIXELFORMAT_RGB888) : NULL;
    if (!canvas)
        fprintf(stderr, "game: no window: %s\n", SDL_GetError());
    return canvas != NULL;
}

static void brighten(uint32_t *pixel) {
    uint32_t brighter = 0;
    for (uint32_t channel = 0xFF; channel <= 0xFF0000; channel <<= 8)
        brighter |= SDL_min((*pixel & channel) + (GLOW & channel), channel);
    *pixel = brighter;
}

bool screen_show(const Particle *particles, size_t count, Moment *moment) {
    SDL_FillRect(canvas, NULL, 0);
    for (const Particle *particle = particles; particle < particles + count; particle++) {
        /* A script can leave any value there, NaN included. */
        if (!(particle->x >= 0 && particle->x < 1 && particle->y >= 0 && particle->y < 1))
            continue;
        char *row = (char *)canvas->pixels + (size_t)(particle->y * (double)SIDE) * canvas->pitch;
        brighten((uint32_t *)row + (size_t)(particle->x * (double)SIDE));
    }
    SDL_BlitSurface(canvas, NULL, SDL_GetWindowSurface(window), NULL);
    SDL_UpdateWindowSurface(window);

    for (SDL_Event event; SDL_PollEvent(&event);)
        if (event.type == SDL_QUIT)
            return false;
    int x, y;
    moment->is_pressed = SDL_GetMouseState(&x, &y) != 0;
    moment->mouse_x = (double)x / SIDE;
    moment->mouse_y = (double)y / SIDE;
    return true;
}

void screen_close(void) {
    SDL_FreeSurface(canvas);
    SDL_Quit();
}
#else
bool screen_open(void) {
    fputs("game: no window: it was built without SDL2\n", stderr);
    return false;
}

bool screen_show(const Particle *particles, size_t count, Moment *moment) {
    (void)particles, (void)count, (void)moment;
    return false;
}

void screen_close(void) {}
#endif
