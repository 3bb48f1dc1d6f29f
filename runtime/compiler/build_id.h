/* The linker's hash of the program or library that holds the runtime. Any thread may ask. */
#pragma once

typedef struct nn_build_id {
    unsigned char bytes[32];
} nn_build_id;

/* NULL if it was linked without --build-id. */
const nn_build_id *nn_this_build(void);
