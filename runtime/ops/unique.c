#include <string.h>
#include <xxhash.h>

#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"

/* The distinct values so far, in a hash table with open addressing. */
typedef struct distinct_values {
    const nn_tensor *input;
    uint32_t *slots; /* A value's number, plus 1. */
    size_t slot_count;
    uint32_t *firsts, *counts, count;
} distinct_values;

/* Equal for equal numbers, so for both zeros. NaN equals nothing, and has no key. */
static bool key_of(const nn_tensor *input, size_t index, uint64_t *key) {
    if (!nn_type(input->type)->is_float) {
        *key = (uint64_t)nn_load_integer(input, index);
        return true;
    }
    double value = nn_load_raw(input, index) + 0.0;
    memcpy(key, &value, sizeof *key);
    return !isnan(value);
}

static int number_element(const nn_call *call, distinct_values *values, size_t index,
                          size_t *unpolled, uint32_t *number) {
    uint64_t key, other;
    if (key_of(values->input, index, &key)) {
        size_t slot = XXH3_64bits(&key, sizeof key) % values->slot_count;
        for (; values->slots[slot]; slot = (slot + 1) % values->slot_count) {
            NN_TRY(nn_pace(call, unpolled, 1));
            *number = values->slots[slot] - 1;
            if (key_of(values->input, values->firsts[*number], &other) && other == key) return 0;
        }
        values->slots[slot] = values->count + 1;
    }
    *number = values->count++;
    values->firsts[*number] = (uint32_t)index;
    return nn_pace(call, unpolled, 1);
}

static int give_list(const nn_call *call, const char *name, const uint32_t *list, uint32_t count) {
    nn_tensor *output = nn_output(call, name);
    if (!output) return 0;
    NN_TRY(nn_allocate_output(call, output, (nn_shape){1, {count}}));
    for (uint32_t i = 0; i < count; i++) {
        NN_TRY(nn_require_room_for(call, output, list[i]));
        nn_store_integer(output, i, list[i]);
    }
    return 0;
}

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    size_t length = input->shape.dims[0], unpolled = 0;
    uint32_t *numbers = nn_scratch(call, 5 * length + 1, sizeof *numbers);
    if (!numbers) return call->error->code;
    distinct_values values = {.input = input,
                              .firsts = numbers + length,
                              .counts = numbers + 2 * length,
                              .slots = numbers + 3 * length,
                              .slot_count = 2 * length + 1};
    for (size_t i = 0; i < length; i++) {
        NN_TRY(number_element(call, &values, i, &unpolled, &numbers[i]));
        values.counts[numbers[i]]++;
    }
    nn_tensor *output = nn_output(call, "values");
    NN_TRY(nn_allocate_output(call, output, (nn_shape){1, {values.count}}));
    for (uint32_t i = 0; i < values.count; i++)
        nn_copy_elements(output, i, input, values.firsts[i], 1);
    NN_TRY(give_list(call, "indices", numbers, (uint32_t)length));
    NN_TRY(give_list(call, "firsts", values.firsts, values.count));
    return give_list(call, "counts", values.counts, values.count);
}

static int outline(const nn_call *call) {
    nn_output(call, "indices")->shape = call->inputs->shape;
    return 0;
}

static const nn_operand_rule inputs[] = {{"input", NN_T, NN_RANK(1)}};
static const nn_operand_rule outputs[] = {
    {"values", NN_T, NN_RANK(1), NN_SAME_QUANTIZATION},
    {"indices", NN_I32, NN_RANK(1), NN_ANY_INTEGER_IF_EXTENDED},
    {"firsts", NN_I32, NN_RANK(1), NN_ANY_INTEGER_IF_EXTENDED | NN_MAY_END_BEFORE},
    {"counts", NN_I32, NN_RANK(1), NN_ANY_INTEGER_IF_EXTENDED | NN_MAY_END_BEFORE},
};

NN_EXTENSION_OPERATION(
    UNIQUE,
    .summary =
        "Lists distinct values as they first appear, each element's index in that list, and where and how often each value appears.",
    .forms = NN_ONE_FORM(inputs, outputs, nn_movable_types_with_bool), .infer = nn_infer_nothing,
    .outline = outline, .compute = compute, .shapes_depend_on_data = true);
