/* One of a model's inputs, outputs or states, with room for its elements. */
#pragma once

#include "bindings/cli/elements.h"
#include "bindings/cli/phrases.h"

enum { CLI_MOST_RANK = 8 };

typedef struct cli_tensor {
    char *name;
    const cli_element *element;
    uint32_t rank, dimensions[CLI_MOST_RANK];
    float scale; /* 0 unless quantized. */
    int32_t zero_point;
    bool is_dynamic; /* Each run says what its shape is. */
    size_t bytes, capacity;
    void *data;
} cli_tensor;

typedef struct cli_tensors {
    cli_tensor *items;
    uint32_t count;
} cli_tensors;

json_object *cli_describe_tensor(const cli_tensor *tensor);
/* "uint8 [1, 224, 224, 3]" */
cli_phrase cli_tensor_text(const cli_tensor *tensor);

/* Counts through the first list and on through the second. */
static inline const cli_tensor *cli_either(cli_tensors first, cli_tensors second, uint32_t index) {
    return index < first.count ? &first.items[index] : &second.items[index - first.count];
}

static inline size_t cli_element_count(const cli_tensor *tensor) {
    return tensor->bytes / tensor->element->size;
}
double cli_load_real(const cli_tensor *tensor, size_t index);
void cli_store_real(const cli_tensor *tensor, size_t index, double value);
