/* Memory objects: a client's sealed memfd, mapped. The client can change its bytes at any time. */
#pragma once

#include "server/request.h"

typedef struct nnd_memory {
    nnd_object object;
    unsigned char *data;
    size_t size;
    bool writable;
    void *mapping;
    size_t mapping_size;
} nnd_memory;

request_handler memory_create;
