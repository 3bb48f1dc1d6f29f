/* Small models, and a way to run each test both embedded and through a daemon. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <json-c/json.h>
#include <nnapid.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SECOND UINT64_C(1000000000)

void expect_result(int expected, int actual, const char *call, const char *file, int line);
#define EXPECT(CODE, call) expect_result(ANEURALNETWORKS_##CODE, call, #call, __FILE__, __LINE__)
#define OK(call) EXPECT(NO_ERROR, call)
void assert_error_mentions(const char *words);

int run_on_both_back_ends(const struct CMUnitTest *tests, size_t count);
bool is_embedded(void);
const char *getenv_or_empty(const char *name);

#define INDEXES(...) COUNT(((uint32_t[]){__VA_ARGS__})), ((uint32_t[]){__VA_ARGS__})
#define TENSOR(TYPE, ...)                                                                          \
    (&(ANeuralNetworksOperandType){ANEURALNETWORKS_TENSOR_##TYPE, INDEXES(__VA_ARGS__)})
#define RANKLESS(TYPE) (&(ANeuralNetworksOperandType){ANEURALNETWORKS_##TYPE})
#define FOUR_FLOATS TENSOR(FLOAT32, 4)

extern const float ones_to_fours[4];
void assert_multiple_of_input(const float *output, float factor);

/* Operands 0 (x) and 1 (sum) of `type`, and sum = x + x. Not finished. */
ANeuralNetworksModel *draft_doubling(const ANeuralNetworksOperandType *type);
/* sum = x + operand 3, all of `type`. Not finished, and operand 3 has no value. */
ANeuralNetworksModel *draft_offsetting(const ANeuralNetworksOperandType *type);
ANeuralNetworksModel *finished(ANeuralNetworksModel *model);

ANeuralNetworksDevice *device_at(uint32_t index);
/* Each finishes and frees the model. The second is for the default device alone. */
ANeuralNetworksCompilation *compile(ANeuralNetworksModel *model);
ANeuralNetworksCompilation *compile_for_one_device(ANeuralNetworksModel *model);
/* From four floats to four floats, by a WHILE that never ends. */
ANeuralNetworksCompilation *compile_endless_loop(void);

ANeuralNetworksExecution *new_execution(ANeuralNetworksCompilation *compilation);
/* With ones_to_fours as its input. */
ANeuralNetworksExecution *bound_execution(ANeuralNetworksCompilation *compilation, float *output);

/* Memory over a file that cannot be sealed, whose descriptor is already closed. The caller unmaps
 * `view`. */
ANeuralNetworksMemory *file_memory(size_t size, int protection, void **view);

/* Parses and frees the text. */
json_object *take_json(char *text);
