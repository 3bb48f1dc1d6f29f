/* A model: operands, operations, and the validation of both.
 *
 * One thread builds it. Once finished it is immutable, and any thread may read, retain or release
 * it. Client library and daemon build their models through these same calls. */
#pragma once

#include "runtime/model/operation.h"

enum {
    NN_MAX_OPERANDS = 1 << 22,
    NN_MAX_OPERATIONS = 1 << 20,
    NN_MAX_NESTING = 64, /* Of models inside IF and WHILE. */
};

/* Keeps memory alive for as long as a model refers to it. Embed it in the memory's owner. */
typedef struct nn_keeper {
    atomic_uint references;
    void (*destroy)(struct nn_keeper *keeper);
    /* Set if the memory is a file's shared mapping, whose pages may be dropped once read. */
    const unsigned char *mapping;
    size_t mapping_size;
} nn_keeper;

/* A keeper of `size` zeroed bytes, which it frees; NULL when out of memory. */
nn_keeper *nn_keeper_allocate(size_t size, void **bytes);
/* Both accept NULL. */
nn_keeper *nn_keeper_retain(nn_keeper *keeper);
void nn_keeper_release(nn_keeper *keeper);
/* For a list that keeps nothing alive: false if another thread is about to destroy it. */
bool nn_keeper_try_retain(nn_keeper *keeper);

typedef enum nn_lifetime {
    NN_TEMPORARY,
    NN_MODEL_INPUT,
    NN_MODEL_OUTPUT,
    NN_CONSTANT,
    NN_NO_VALUE,
    NN_SUBGRAPH,
} nn_lifetime;

typedef struct nn_operand {
    nn_tensor tensor; /* `data` is a constant's value or a subgraph's nn_model. */
    nn_lifetime lifetime;
    nn_keeper *keeper;
    nn_shape *usual; /* Of an input with open sizes: the shape to expect. May be NULL. */
} nn_operand;

typedef struct nn_index_list {
    uint32_t *items;
    uint32_t count;
} nn_index_list;

typedef struct nn_operation {
    const nn_definition *definition;
    const nn_form *form;
    nn_index_list inputs, outputs;
} nn_operation;

typedef struct nn_model {
    nn_keeper keeper;
    nn_operand *operands;
    nn_operation *operations; /* In the order in which they were added. */
    uint32_t operand_count, operation_count;
    uint32_t operand_capacity, operation_capacity;
    nn_index_list inputs, outputs;
    /* Once finished: the operations that the outputs depend on, each after those that it does. */
    nn_index_list order;
    uint32_t nesting; /* 0 if it refers to no other model. */
    bool relaxed;     /* FP32 may be computed in FP16. */
    bool extended;    /* Allows the type rows and ranks that go beyond NNAPI. */
    /* If set, takes the place of nn_match_signature as operations are added, and must set the
     * call's form. Finishing then holds each operation to its whole signature, and keeps the first
     * breach in `fault`. */
    int (*admit)(nn_call *call);
    bool has_admitted;
    nn_error *fault; /* Its own or a referenced model's. No model that has one compiles. */
    bool abandoned;  /* For its owner to set: it can neither change nor be finished. */
    bool finished;
} nn_model;

/* NULL when out of memory. */
nn_model *nn_model_create(void);
nn_model *nn_model_retain(const nn_model *model);
void nn_model_release(const nn_model *model);

/* Every call below leaves the model as it was when it fails, and is BAD_STATE once finished. */
int nn_model_add_operand(nn_model *model, const ANeuralNetworksOperandType *type, nn_error *error);
/* The same for the runtime's own spelling: it takes the type, shape, scale and zero point. */
int nn_model_add_tensor(nn_model *model, const nn_tensor *declared, nn_error *error);

/* Copies the value. (NULL, 0) marks the operand as omitted. A tensor of unknown rank takes
 * one element. A later value replaces an earlier one. */
int nn_model_copy_value(nn_model *model, uint32_t index, const void *data, size_t length,
                        nn_error *error);
/* Refers to the value, retaining `keeper`; with no keeper the caller keeps it alive. */
int nn_model_refer_to_value(nn_model *model, uint32_t index, const void *data, size_t length,
                            nn_keeper *keeper, nn_error *error);
int nn_model_set_subgraph(nn_model *model, uint32_t index, const nn_model *subgraph,
                          nn_error *error);
int nn_model_set_usual_shape(nn_model *model, uint32_t index, const nn_shape *shape,
                             nn_error *error);
/* Copies the lists. Here `zero_points` may be NULL. */
int nn_model_set_channels(nn_model *model, uint32_t index, const nn_channel_quantization *channels,
                          nn_error *error);

/* `definition` comes from runtime/ops/table.h. */
int nn_model_add_operation(nn_model *model, const nn_definition *definition, uint32_t input_count,
                           const uint32_t *inputs, uint32_t output_count, const uint32_t *outputs,
                           nn_error *error);
int nn_model_identify(nn_model *model, uint32_t input_count, const uint32_t *inputs,
                      uint32_t output_count, const uint32_t *outputs, nn_error *error);

/* Checks the graph as a whole, orders the operations that matter and lets go of the constants that
 * none of them reads. Shapes are checked when compiling. */
int nn_model_finish(nn_model *model, nn_error *error);

/* BAD_STATE once finished. */
int nn_model_check_open(const nn_model *model, nn_error *error);

/* The operation with its operands as declared, copied into `room`, which holds them all. A
 * constant's data is where its owner put it, and so may not be aligned. */
nn_call nn_model_call(const nn_model *model, const nn_operation *operation, nn_tensor *room,
                      nn_error *error);

/* Copies a tensor's per-channel quantization into nn_channels_size bytes. */
size_t nn_channels_size(const nn_channel_quantization *channels);
const nn_channel_quantization *nn_channels_copy(const nn_channel_quantization *channels,
                                                void *room);
