#include "bindings/cli/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/files.h"
#include "bindings/cli/npy.h"
#include "bindings/cli/picture.h"

/* A picture may have this much; an array, eight bytes for each element besides. */
enum { FILE_ALLOWANCE = 256 << 20 };

/* Dimensions of size 1 do not change the order of the elements, so they need not match. */
static bool shapes_match(const npy_array *array, const cli_tensor *input) {
    for (uint32_t i = 0, j = 0;; i++, j++) {
        while (i < array->rank && array->dimensions[i] == 1) i++;
        while (j < input->rank && input->dimensions[j] == 1) j++;
        if (i == array->rank || j == input->rank) return i == array->rank && j == input->rank;
        if (array->dimensions[i] != input->dimensions[j]) return false;
    }
}

/* NULL if the array's numbers have one meaning for this input, and otherwise advice. */
static const char *type_problem(const cli_element *have, const cli_tensor *input, bool quantizes) {
    const cli_element *want = input->element;
    if (have == want || (have->kind == 'f' && (want->kind == 'f' || quantizes))) return NULL;
    if (have->kind == 'f') return input->scale != 0 ? "; --quantize takes it as real numbers" : "";
    /* Bytes for another type are most likely pixels that have yet to be normalized. */
    return have->size == 1 && want->kind != 'b' && (want->size == 1 || want->kind == 'f') ? ""
                                                                                          : NULL;
}

static void convert(const char *path, const npy_array *array, const cli_tensor *input,
                    bool quantizes) {
    const cli_element *want = input->element;
    void *elements = cli_allocate(array->count, array->element->size);
    npy_copy(array, elements);
    double lowest = cli_lowest(want), highest = cli_highest(want);
    for (size_t i = 0; i < array->count; i++) {
        double value = cli_load(array->element, elements, i);
        if (quantizes) {
            cli_store_real(input, i, value);
            continue;
        }
        bool fits = want->kind == 'f' || (value >= lowest && value <= highest);
        if (want->kind != 'f' && want->size == 8 && array->element->size == 8) {
            /* No double holds these exactly, but they differ only in what the top bit means. */
            memcpy((uint64_t *)input->data + i, (const uint64_t *)elements + i, sizeof(uint64_t));
            fits = ((const int64_t *)elements)[i] >= 0;
        } else {
            cli_store(want, input->data, i, value);
        }
        if (!fits || (isfinite(value) && !isfinite(cli_load(want, input->data, i))))
            cli_fail("%s holds %.17g, which does not fit input \"%s\", of type %s", path, value,
                     input->name, want->name);
    }
    free(elements);
}

/* Gives the input the array's sizes, if they differ only where it is open. */
static void take_open_sizes(const npy_array *array, cli_tensor *input) {
    if (input->open_axes != UINT32_MAX && array->rank != input->rank) return;
    for (uint32_t axis = 0; axis < input->rank; axis++)
        if (!(input->open_axes >> axis & 1) && array->dimensions[axis] != input->dimensions[axis])
            return;
    cli_reshape(input, array->rank, array->dimensions);
    input->is_dynamic = false;
}

/* Where nothing gives an open size, it is 1. */
static void settle_sizes(cli_tensor *input) {
    if (!input->is_dynamic) return;
    for (uint32_t axis = 0; axis < input->rank; axis++)
        if (!input->dimensions[axis] && input->open_axes >> axis & 1) input->dimensions[axis] = 1;
    input->is_dynamic = false;
    cli_reshape(input, input->rank, input->dimensions);
}

static void read_array(const cli_options *options, const char *path, cli_bytes file,
                       cli_tensor *input) {
    npy_array array;
    const char *problem = npy_parse(file.data, file.size, &array);
    if (problem) cli_fail("%s: %s", path, problem);
    take_open_sizes(&array, input);
    settle_sizes(input);
    if (array.element == cli_numpy_element(input->element)) array.element = input->element;
    bool quantizes = options->quantize && input->scale != 0 && array.element->kind == 'f';
    problem = type_problem(array.element, input, quantizes);
    if (!problem && !shapes_match(&array, input)) {
        bool is_batch = array.rank > 1 && array.rank == input->rank &&
                        !memcmp(array.dimensions + 1, input->dimensions + 1,
                                (array.rank - 1) * sizeof(uint32_t));
        problem = is_batch ? "; --batch sets the first dimension" : "";
    }
    if (problem)
        cli_fail("%s is %s %s, but input \"%s\" is %s%s", path, array.element->name,
                 cli_shape_text(array.rank, array.dimensions).text, input->name,
                 cli_tensor_text(input).text, problem);
    if (array.element == input->element)
        npy_copy(&array, input->data);
    else
        convert(path, &array, input, quantizes);
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

void cli_read_input(const cli_options *options, const char *path, cli_tensor *input) {
    size_t most_elements =
        input->open_axes ? INT32_MAX / input->element->size : cli_element_count(input);
    cli_bytes file = cli_read_file(path, FILE_ALLOWANCE + 8 * most_elements);
    if (!npy_has_magic(file.data, file.size) && !cli_is_picture(file)) settle_sizes(input);
    /* Raw bytes may begin as a picture does. */
    bool is_raw =
        file.size == input->bytes && (has_extension(path, "raw") || has_extension(path, "bin"));
    bool named_picture =
        has_extension(path, "jpg") || has_extension(path, "jpeg") || has_extension(path, "png");
    if (!is_raw &&
        (cli_is_picture(file) || (named_picture && !npy_has_magic(file.data, file.size))))
        cli_read_picture(options, path, file, input);
    else if (!is_raw && (npy_has_magic(file.data, file.size) || has_extension(path, "npy")))
        read_array(options, path, file, input);
    else if (file.size == input->bytes)
        memcpy(input->data, file.data, file.size);
    else
        cli_fail("%s is not .npy, JPEG or PNG, and has %zu bytes where input \"%s\", %s, takes %zu",
                 path, file.size, input->name, cli_tensor_text(input).text, input->bytes);
    free(file.data);
}

void cli_read_inputs(const cli_model *model) {
    const cli_options *options = model->options;
    uint32_t count = model->inputs.count;
    if (options->input_count < count) {
        const cli_tensor *missing = &model->inputs.items[options->input_count];
        cli_fail("the model has %u input%s, but --input names no file for \"%s\", %s", count,
                 count == 1 ? "" : "s", missing->name, cli_tensor_text(missing).text);
    }
    if (options->input_count > count)
        cli_fail("the model has %u input%s, but --input names %u files", count,
                 count == 1 ? "" : "s", options->input_count);
    bool is_resized = false;
    for (uint32_t i = 0; i < count; i++) {
        cli_tensor *input = &model->inputs.items[i], usual = *input;
        cli_read_input(options, options->inputs[i], input);
        is_resized |= memcmp(usual.dimensions, input->dimensions, sizeof usual.dimensions) != 0;
    }
    for (uint32_t i = 0; is_resized && i < model->outputs.count; i++)
        model->outputs.items[i].is_dynamic |= model->outputs.items[i].open_axes != 0;
}

void cli_invent_inputs(const cli_model *model) {
    unsigned short seed[3] = {1, 2, 3};
    for (cli_tensor *input = model->inputs.items; input < model->inputs.items + model->inputs.count;
         input++) {
        settle_sizes(input);
        bool is_float = input->element->kind == 'f';
        double lowest = is_float ? -1 : input->scale != 0 ? cli_lowest(input->element) : 0;
        double highest = is_float ? 1 : input->scale != 0 ? cli_highest(input->element) : 0;
        for (size_t i = 0; i < cli_element_count(input); i++)
            cli_store(input->element, input->data, i, lowest + (highest - lowest) * erand48(seed));
    }
}
