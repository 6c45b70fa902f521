#include "front/c/patterns.h"

#include <fnmatch.h>
#include <string.h>

bool matches_any(const char *patterns, const char *name) {
    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = strcspn(patterns, " ");
        if (*patterns != *name && *patterns != '*' && *patterns != '[')
            continue;
        char pattern[32] = "";
        memcpy(pattern, patterns, length);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}
