#include "server/protocol/token.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { SHORTEST_TOKEN = 16 };

int nn_token_read(const char *path, nn_token *token, nn_error *error) {
    char contents[2 * sizeof token->text];
    FILE *file = fopen(path, "re");
    size_t end = file ? fread(contents, 1, sizeof contents, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    if (cause)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "cannot read the token file %s: %s", path,
                       strerror(cause));

    size_t start = end >= 3 && memcmp(contents, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    while (start < end && isspace((unsigned char)contents[start])) start++;
    while (start < end && isspace((unsigned char)contents[end - 1])) end--;
    bool valid = end - start >= SHORTEST_TOKEN && end - start < sizeof token->text;
    for (size_t i = start; i < end; i++) valid &= contents[i] >= ' ' && contents[i] <= '~';
    if (!valid)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "the token file %s must hold one line of %d to %zu ASCII characters", path,
                       SHORTEST_TOKEN, sizeof token->text - 1);
    memset(token, 0, sizeof *token);
    memcpy(token->text, contents + start, end - start);
    return 0;
}
