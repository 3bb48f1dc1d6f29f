/* The roles that a memory will play. Once finished it is immutable, and its memories share it. */
#pragma once

#include "bindings/c/compilation.h"

typedef struct nn_role {
    uint64_t compilation; /* Its identity. */
    uint32_t port;
} nn_role;

struct ANeuralNetworksMemoryDesc {
    nn_keeper keeper;
    nn_tensor declared; /* All that the roles and the caller have said; no type before a role. */
    nn_shape usual;     /* That of an input among the roles; unranked if none has one. */
    nn_role *roles;
    size_t role_count;
    bool finished;
};

bool nn_description_has_role(const ANeuralNetworksMemoryDesc *description, nn_role role);

/* Whether type, scale and zero point agree. */
/* Whether the quantization of each channel does. */
bool nn_same_channels(const nn_tensor *a, const nn_tensor *b);
