/* What the tests of the API's own rules share: a model that adds two vectors. */
#pragma once

#include "harness_run.h"

enum { SUM_LENGTH = 4, SUM_BYTES = SUM_LENGTH * sizeof(float) };
enum { SUM_A, SUM_B, SUM_ACTIVATION, SUM_RESULT, SUM_OPERAND_COUNT };

extern const TestCase sum;
extern const ANeuralNetworksOperandType sum_vector;

/* A sum of vectors of another length, with values that follow from the seed. The model declares
 * `declared_length`, which is 0 for unknown. Its second vector may be a constant. */
const TestCase *new_sum(uint32_t length, uint32_t declared_length, int seed, bool has_constant);

/* An unfinished compilation for one device, as timing and timeouts need. */
Trial open_on_one_device(const TestCase *test);

#define RULE(function, level) {.name = #function, .rule = (function), .featureLevel = (level)}
#define REGISTER_RULES(name, rules) REGISTER_SPEC("api", name, rules, COUNT_OF(rules))
