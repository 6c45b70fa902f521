/* embed.h: files that the library carries inside it. */
#ifndef LUAGPU_BASE_EMBED_H
#define LUAGPU_BASE_EMBED_H

/* Defines `symbol` as the terminated text of a file, whose path starts at the project's root. */
#define EMBED_FILE(symbol, path)                                                              \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden")));

#endif
