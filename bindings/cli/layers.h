/* A model taken apart, so that its layers run one at a time, for compare and layers. */
#pragma once

#include "bindings/cli/model.h"

enum { CLI_MOST_LAYER_RANK = 10 };

/* What an operand came to. Lists of them go by operand index, and `data` is NULL until known. */
typedef struct cli_value {
    void *data;
    size_t bytes;
    uint32_t rank, dimensions[CLI_MOST_LAYER_RANK];
} cli_value;

typedef struct cli_indexes {
    uint32_t *items, count;
} cli_indexes;

typedef struct cli_layer {
    const char *operation;
    cli_indexes inputs, outputs;
} cli_layer;

typedef struct cli_layers {
    cli_model source;
    const ANeuralNetworksModel *model;
    json_object *graph; /* From nnapid_model_describe. */
    cli_layer *items;   /* In an order in which they can run. */
    uint32_t count, operand_count;
    cli_indexes inputs, outputs;
    struct cli_operand_use {
        const cli_layer *writer, *last_user;
        bool varies; /* With the model's inputs. */
        bool is_output;
    } *uses;
} cli_layers;

/* With no --input, the inputs are noise. */
cli_layers cli_open_layers(const cli_options *options);
void cli_close_layers(cli_layers *layers);
nnapid_operand cli_operand(const ANeuralNetworksModel *model, uint32_t index);

/* A list in which the model's inputs are known. */
cli_value *cli_first_values(const cli_layers *layers);
void cli_copy_value(cli_value *to, const cli_value *from);
/* Frees the results that are no output of the model, and that no later layer reads. */
void cli_forget_values(const cli_layers *layers, const cli_layer *layer, cli_value *values);
void cli_free_values(const cli_layers *layers, cli_value *values);

/* Some of the model, compiled. */
typedef struct cli_part {
    const cli_layers *layers;
    ANeuralNetworksCompilation *compilation;
    cli_indexes inputs, outputs;
} cli_part;

typedef struct cli_part_options {
    const char *device;
    int precision;
    bool is_plain_nnapi;
} cli_part_options;

/* One layer, which is given whichever of its inputs `known` holds and works out the others; or with
 * no layer, the whole model. These two give a result code. Free the part even after a failure. */
int cli_compile_part(const cli_layers *layers, const cli_layer *layer, const cli_value *known,
                     cli_part_options options, cli_part *part);
/* Reads inputs from one list, and replaces the outputs in the other, which may be the same. */
int cli_run_part(const cli_part *part, const cli_value *inputs, cli_value *outputs);
void cli_free_part(cli_part *part);

/* Runs a layer on the reference device, or ends the program. */
void cli_run_reference(const cli_layers *layers, const cli_layer *layer, cli_value *values);
