#include "runtime/model/sparing.h"

#include <string.h>
#include <sys/param.h>

enum { PIECE = 4096 };

bool nn_is_all_zeros(const unsigned char *bytes, size_t length) {
    return !length || (!bytes[0] && memcmp(bytes, bytes + 1, length - 1) == 0);
}

void nn_copy_sparingly(unsigned char *to, const unsigned char *from, size_t length) {
    for (size_t at = 0; at < length; at += PIECE) {
        size_t piece = MIN(PIECE, length - at);
        if (memcmp(to + at, from + at, piece) != 0) memcpy(to + at, from + at, piece);
    }
}

void nn_clear_sparingly(unsigned char *bytes, size_t length) {
    for (size_t at = 0; at < length; at += PIECE) {
        size_t piece = MIN(PIECE, length - at);
        if (!nn_is_all_zeros(bytes + at, piece)) memset(bytes + at, 0, piece);
    }
}
