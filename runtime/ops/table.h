/* The table of operations. The linker gathers it from every NN_OPERATION, so there is no list to
 * keep. Any thread may read it. */
#pragma once

#include "runtime/model/operation.h"

/* NULL if there is none. */
const nn_definition *nn_find_operation(int32_t code);
const nn_definition *nn_find_operation_named(const char *name);

/* All operations, by ascending code. */
const nn_definition *const *nn_operations(size_t *count);

#define NN_REGISTER_(NAME, CODE, ...)                                                              \
    static const nn_definition definition_of_##NAME = {.code = CODE, .name = #NAME, __VA_ARGS__};  \
    __attribute__((used,                                                                           \
                   section("nn_operation_table"))) static const nn_definition *entry_of_##NAME =   \
        &definition_of_##NAME

/* NN_OPERATION(ADD, .summary = "...", .forms = NN_LIST(forms), .infer = ..., .compute = ...); */
#define NN_OPERATION(NAME, ...) NN_REGISTER_(NAME, ANEURALNETWORKS_##NAME, __VA_ARGS__)
#define NN_EXTENSION_OPERATION(NAME, ...) NN_REGISTER_(NAME, NNAPID_##NAME, __VA_ARGS__)
