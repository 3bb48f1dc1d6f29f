/* One of a model's inputs, outputs or states, with room for its elements. */
#pragma once

#include "bindings/cli/elements.h"
#include "bindings/cli/phrases.h"

enum { CLI_MOST_RANK = 10 };

typedef struct cli_tensor {
    char *name, *alias; /* The second is its signature's name for it, or NULL. */
    const cli_element *element;
    uint32_t rank, dimensions[CLI_MOST_RANK];
    float scale; /* 0 unless quantized. */
    int32_t zero_point;
    uint32_t open_axes;    /* A bit for each size that a run's inputs decide. */
    bool is_dynamic;       /* Only running tells its shape. */
    json_object *metadata; /* The model's; may be NULL. */
    size_t bytes, capacity;
    void *data;
} cli_tensor;

typedef struct cli_tensors {
    cli_tensor *items;
    uint32_t count;
} cli_tensors;

/* Gives it a shape and room for that. Its elements are then undefined. */
void cli_reshape(cli_tensor *tensor, uint32_t rank, const uint32_t *dimensions);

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
