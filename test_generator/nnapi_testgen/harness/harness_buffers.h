/* The memory of one execution: every input and output, each between guard bytes. All of it lasts
 * until the running check ends. */
#pragma once

#include "harness_values.h"

/* Shared memory, which starts a page into its file. */
typedef struct Pool {
    uint8_t *bytes;
    ANeuralNetworksMemory *memory;
} Pool;

/* `protection` is the library's; the harness can always write. */
Pool new_pool(size_t size, int protection);

typedef struct Buffer {
    Values values;
    size_t length, alignment; /* As the library is given it. Both may change until it is placed. */
    size_t offset;
    uint8_t *bytes;
    ANeuralNetworksMemory *opaque; /* If set, the library is given this instead. */
} Buffer;

typedef struct Buffers {
    const TestCase *test;
    Buffer *inputs, *outputs; /* The outputs follow the inputs. */
    uint32_t input_count, output_count;
    ANeuralNetworksMemory *memory; /* NULL for the process's own memory. */
} Buffers;

typedef enum Placement { OWN_MEMORY, SHARED_MEMORY, ODD_OFFSETS } Placement;

/* A decoy is other valid values, whose results are unknown and must leave no trace. */
typedef enum Feed { REAL_INPUTS, DECOY_INPUTS } Feed;

Buffers plan_buffers(const TestCase *test);
/* Leaves them filled with the real inputs. */
void place_buffers(Buffers *buffers, Placement placement);
Buffers new_buffers(const TestCase *test, Placement placement);
/* Writes the inputs, and wrong values in the outputs. */
void fill_buffers(const Buffers *buffers, Feed feed);
/* Fails if the library has written to a real input, or beside any buffer. */
void check_bounds(const Buffers *buffers);
