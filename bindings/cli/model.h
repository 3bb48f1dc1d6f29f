/* A compiled .tflite file with room for its tensors, as run, bench and inspect need it. */
#pragma once

#include <nnapid.h>

#include "bindings/cli/elements.h"
#include "bindings/cli/options.h"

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

typedef struct cli_model {
    const cli_options *options;
    nnapid_tflite *file; /* Until it is compiled. */
    cli_tensors inputs, outputs, states, next_states;
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksBurst *burst;
    ANeuralNetworksExecution *execution;
    bool is_profiling;
} cli_model;

double cli_now_ms(void);

cli_model cli_open_model(const cli_options *options);
void cli_compile_model(cli_model *model);
/* Each run starts from the initial state. */
void cli_execute(cli_model *model);
/* Makes later runs record their steps' times. */
void cli_start_profiling(cli_model *model);
void cli_close_model(cli_model *model);

/* The engine's part of the status, wherever it runs, with "mode" added. */
json_object *cli_describe_engine(void);
/* The compilation's description, with its steps' "multiply_adds" summed. */
json_object *cli_describe_plan(const cli_model *model);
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

/* inputs.c: reads the files that the options name into the model's inputs. */
void cli_read_inputs(const cli_model *model);
void cli_read_input(const cli_options *options, const char *path, const cli_tensor *input);
/* picture.c */
bool cli_is_picture(cli_bytes file);
void cli_read_picture(const cli_options *options, const char *path, cli_bytes file,
                      const cli_tensor *input);
