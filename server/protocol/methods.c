#include "server/protocol/methods.h"

#include <string.h>

#define NAME_OF(code, name) name,
static const char *const names[] = {NN_METHODS(NAME_OF)};

const char *nn_method_name(nn_method method) {
    return names[method];
}

nn_method nn_method_named(const char *name) {
    nn_method method = 0;
    while (method < NN_METHOD_COUNT && strcmp(names[method], name) != 0) method++;
    return method;
}
