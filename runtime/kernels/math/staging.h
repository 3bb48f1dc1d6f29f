/* Partial blocks for instruction sets without masks. Calling memcpy would spill every register. */
#pragma once

#include <string.h>

INLINE bool copy_ends(char *to, const char *from, size_t bytes, size_t piece) {
    if (bytes < piece) return false;
    memcpy(to, from, piece);
    memcpy(to + bytes - piece, from + bytes - piece, piece);
    return true;
}

INLINE void stage_out(void *to, const void *from, size_t bytes) {
    (void)(copy_ends(to, from, bytes, 32) || copy_ends(to, from, bytes, 16) ||
           copy_ends(to, from, bytes, 8) || copy_ends(to, from, bytes, 4) ||
           copy_ends(to, from, bytes, 2) || copy_ends(to, from, bytes, 1));
}

INLINE void stage_in(void *to, const void *from, size_t bytes) {
    memset(to, 0, 64);
    stage_out(to, from, bytes);
}
