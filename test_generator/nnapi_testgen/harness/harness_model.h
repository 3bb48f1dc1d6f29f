/* Describes a case's graphs to the library. The models last until the running check ends. */
#pragma once

#include "harness_library.h"

/* What is changed in the main graph as it is described. */
typedef enum Form {
    AS_WRITTEN,
    HIDDEN_OUTPUT_SHAPES,
    HIDDEN_INPUT_SHAPES,
    SHARED_CONSTANTS, /* Every constant tensor is in shared memory, at an odd offset. */
} Form;

bool is_tensor(int32_t type);
/* Whether it declares every dimension. */
bool has_fixed_shape(const Operand *operand);
ANeuralNetworksOperandType type_of(const Operand *operand);
const Operand *input_operand(const TestCase *test, uint32_t index);
const Operand *output_operand(const TestCase *test, uint32_t index);
bool hides_input_shape(const TestCase *test, uint32_t index, Form form);

ANeuralNetworksModel *new_model(void);
/* The main model, not yet finished. */
ANeuralNetworksModel *describe_model(const TestCase *test, Form form);
/* Finished. Skips the check if the library cannot be expected to run it. */
ANeuralNetworksModel *supported_model(const TestCase *test, Form form);
/* Whether the library's refusal to build a case only shows that it has no such operation. */
bool shows_unknown_operation(const Outcome *refusal, const char **name);
