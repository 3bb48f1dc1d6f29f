/* The secret that lets a TCP client in. */
#pragma once

#include "runtime/model/error.h"

/* Padded with zeros. */
typedef struct nn_token {
    char text[256];
} nn_token;
int nn_token_read(const char *path, nn_token *token, nn_error *error);
