#include "bindings/cli/layers.h"

#include <stdlib.h>
#include <string.h>

#include "bindings/cli/inputs.h"

enum { FIRST_DYNAMIC_CAPACITY = 1 << 16 };

static cli_indexes read_indexes(json_object *object, const char *key) {
    json_object *list = cli_get(object, key);
    cli_indexes indexes = {cli_allocate(cli_length(list), sizeof(uint32_t)),
                           (uint32_t)cli_length(list)};
    for (uint32_t i = 0; i < indexes.count; i++)
        indexes.items[i] = (uint32_t)json_object_get_int64(json_object_array_get_idx(list, i));
    return indexes;
}

static void note_uses(const cli_layers *layers, const cli_layer *layer) {
    bool varies = false;
    for (uint32_t i = 0; i < layer->inputs.count; i++) {
        varies |= layers->uses[layer->inputs.items[i]].varies;
        layers->uses[layer->inputs.items[i]].last_user = layer;
    }
    for (uint32_t i = 0; i < layer->outputs.count; i++)
        layers->uses[layer->outputs.items[i]] =
            (struct cli_operand_use){.writer = layer, .last_user = layer, .varies = varies};
}

cli_layers cli_open_layers(const cli_options *options) {
    cli_layers layers = {.source = cli_open_model(options)};
    if (options->input_count)
        cli_read_inputs(&layers.source);
    else
        cli_invent_inputs(&layers.source);
    layers.model = nnapid_tflite_model(layers.source.file);
    char *text;
    cli_check(nnapid_model_describe(layers.model, &text), NULL);
    layers.graph = cli_take_json(text);
    layers.inputs = read_indexes(layers.graph, "inputs");
    layers.outputs = read_indexes(layers.graph, "outputs");
    layers.operand_count = (uint32_t)cli_length(cli_get(layers.graph, "operands"));
    layers.uses = cli_allocate(layers.operand_count, sizeof *layers.uses);
    for (uint32_t i = 0; i < layers.inputs.count; i++)
        layers.uses[layers.inputs.items[i]].varies = true;
    json_object *operations = cli_get(layers.graph, "operations");
    layers.count = (uint32_t)cli_length(operations);
    layers.items = cli_allocate(layers.count, sizeof *layers.items);
    for (uint32_t i = 0; i < layers.count; i++) {
        json_object *entry = json_object_array_get_idx(operations, i);
        layers.items[i] =
            (cli_layer){cli_get_text(entry, "operation"), read_indexes(entry, "inputs"),
                        read_indexes(entry, "outputs")};
        note_uses(&layers, &layers.items[i]);
    }
    for (uint32_t i = 0; i < layers.outputs.count; i++)
        layers.uses[layers.outputs.items[i]].is_output = true;
    return layers;
}

void cli_close_layers(cli_layers *layers) {
    for (uint32_t i = 0; i < layers->count; i++) {
        free(layers->items[i].inputs.items);
        free(layers->items[i].outputs.items);
    }
    free(layers->items);
    free(layers->uses);
    free(layers->inputs.items);
    free(layers->outputs.items);
    json_object_put(layers->graph);
    cli_close_model(&layers->source);
}

nnapid_operand cli_operand(const ANeuralNetworksModel *model, uint32_t index) {
    nnapid_operand operand;
    cli_check(nnapid_model_get_operand(model, index, &operand), NULL);
    return operand;
}

static void measure(const cli_layers *layers, uint32_t index, cli_value *value) {
    const cli_element *element = cli_element_of(cli_operand(layers->model, index).type);
    value->bytes = element ? element->size : 0;
    for (uint32_t axis = 0; axis < value->rank; axis++) value->bytes *= value->dimensions[axis];
}

/* It has no bytes if a size is open. */
static cli_value declared(const cli_layers *layers, uint32_t index) {
    json_object *operand = json_object_array_get_idx(cli_get(layers->graph, "operands"), index);
    cli_indexes shape = read_indexes(operand, "shape");
    cli_value value = {.rank = shape.count};
    memcpy(value.dimensions, shape.items, shape.count * sizeof(uint32_t));
    free(shape.items);
    measure(layers, index, &value);
    return value;
}

void cli_copy_value(cli_value *to, const cli_value *from) {
    free(to->data);
    *to = *from;
    to->data = memcpy(cli_allocate(from->bytes + 1, 1), from->data, from->bytes);
}

cli_value *cli_first_values(const cli_layers *layers) {
    cli_value *values = cli_allocate(layers->operand_count, sizeof *values);
    for (uint32_t i = 0; i < layers->inputs.count; i++) {
        const cli_tensor *input = cli_either(layers->source.inputs, layers->source.states, i);
        cli_value value = declared(layers, layers->inputs.items[i]);
        if (!value.bytes || !value.rank) {
            value.rank = input->rank;
            memcpy(value.dimensions, input->dimensions, input->rank * sizeof(uint32_t));
        }
        value.data = input->data;
        value.bytes = input->bytes;
        cli_copy_value(&values[layers->inputs.items[i]], &value);
    }
    return values;
}

void cli_forget_values(const cli_layers *layers, const cli_layer *layer, cli_value *values) {
    const cli_indexes lists[] = {layer->inputs, layer->outputs};
    for (const cli_indexes *list = lists; list < lists + CLI_COUNT(lists); list++)
        for (uint32_t i = 0; i < list->count; i++) {
            const struct cli_operand_use *use = &layers->uses[list->items[i]];
            if (use->last_user != layer || use->is_output || !use->writer) continue;
            free(values[list->items[i]].data);
            values[list->items[i]].data = NULL;
        }
}

void cli_free_values(const cli_layers *layers, cli_value *values) {
    for (uint32_t i = 0; i < layers->operand_count; i++) free(values[i].data);
    free(values);
}

/* NNAPI cannot pass an empty input, so the layer that wrote one becomes part of this too. */
static cli_indexes find_given(const cli_layers *layers, const cli_layer *layer,
                              const cli_value *known) {
    cli_indexes given = {cli_allocate(layers->operand_count, sizeof(uint32_t))};
    bool *is_read = cli_allocate(layers->operand_count, sizeof *is_read);
    bool *is_included = cli_allocate(layers->count, sizeof *is_included);
    is_included[layer - layers->items] = true;
    for (size_t at = (size_t)(layer - layers->items) + 1; at--;)
        for (uint32_t i = 0; is_included[at] && i < layers->items[at].inputs.count; i++) {
            uint32_t index = layers->items[at].inputs.items[i];
            const cli_layer *writer = layers->uses[index].writer;
            if (writer && !(known[index].data && known[index].bytes))
                is_included[writer - layers->items] = true;
            else if (known[index].data && !is_read[index])
                given.items[given.count++] = index;
            is_read[index] = true;
        }
    free(is_read);
    free(is_included);
    return given;
}

int cli_compile_part(const cli_layers *layers, const cli_layer *layer, const cli_value *known,
                     cli_part_options options, cli_part *part) {
    *part = (cli_part){.layers = layers,
                       .inputs = layer ? find_given(layers, layer, known)
                                       : read_indexes(layers->graph, "inputs"),
                       .outputs = layer ? layer->outputs : layers->outputs};
    ANeuralNetworksModel *piece = NULL;
    int result = layer ? nnapid_model_extract(layers->model, part->inputs.count, part->inputs.items,
                                              part->outputs.count, part->outputs.items,
                                              !options.is_plain_nnapi, &piece)
                       : 0;
    if (result) return result;
    const ANeuralNetworksDevice *device = cli_find_device(options.device);
    cli_check(
        ANeuralNetworksCompilation_createForDevices(
            piece ? piece : (ANeuralNetworksModel *)layers->model, &device, 1, &part->compilation),
        NULL);
    cli_check(nnapid_compilation_set_precision(part->compilation, options.precision), NULL);
    result = ANeuralNetworksCompilation_finish(part->compilation);
    ANeuralNetworksModel_free(piece);
    return result;
}

static int set_input(const cli_part *part, ANeuralNetworksExecution *execution, uint32_t position,
                     const cli_value *value) {
    nnapid_operand operand = cli_operand(part->layers->model, part->inputs.items[position]);
    ANeuralNetworksOperandType type = {operand.type, value->rank, value->dimensions, operand.scale,
                                       operand.zero_point};
    return ANeuralNetworksExecution_setInput(execution, (int32_t)position,
                                             value->rank ? &type : NULL, value->data, value->bytes);
}

/* Each output's `bytes` is its room on entry, and its size on return. */
static int execute(const cli_part *part, const cli_value *inputs, cli_value *outputs, bool *grew) {
    ANeuralNetworksExecution *execution;
    cli_check(ANeuralNetworksExecution_create(part->compilation, &execution), NULL);
    int result =
        ANeuralNetworksExecution_setLoopTimeout(execution, ANeuralNetworks_getMaximumLoopTimeout());
    for (uint32_t i = 0; !result && i < part->inputs.count; i++)
        result = set_input(part, execution, i, &inputs[part->inputs.items[i]]);
    for (uint32_t i = 0; !result && i < part->outputs.count; i++) {
        cli_value *output = &outputs[part->outputs.items[i]];
        free(output->data);
        output->data = cli_allocate(output->bytes + 1, 1);
        result = ANeuralNetworksExecution_setOutput(execution, (int32_t)i, NULL, output->data,
                                                    output->bytes);
    }
    if (!result) result = ANeuralNetworksExecution_compute(execution);
    bool lacks_room = result == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE;
    for (uint32_t i = 0; (!result || lacks_room) && i < part->outputs.count; i++) {
        cli_value *output = &outputs[part->outputs.items[i]];
        size_t room = output->bytes;
        /* These answer OUTPUT_INSUFFICIENT_SIZE along with the shape. */
        ANeuralNetworksExecution_getOutputOperandRank(execution, (int32_t)i, &output->rank);
        if (output->rank)
            ANeuralNetworksExecution_getOutputOperandDimensions(execution, (int32_t)i,
                                                                output->dimensions);
        measure(part->layers, part->outputs.items[i], output);
        *grew |= lacks_room && output->bytes > room;
        if (lacks_room && output->bytes < room) output->bytes = room;
    }
    ANeuralNetworksExecution_free(execution);
    return result;
}

int cli_run_part(const cli_part *part, const cli_value *inputs, cli_value *outputs) {
    for (uint32_t i = 0; i < part->outputs.count; i++) {
        cli_value *output = &outputs[part->outputs.items[i]];
        output->bytes = declared(part->layers, part->outputs.items[i]).bytes;
        if (!output->bytes) output->bytes = FIRST_DYNAMIC_CAPACITY;
    }
    for (;;) {
        bool grew = false;
        int result = execute(part, inputs, outputs, &grew);
        if (!grew) return result;
    }
}

void cli_free_part(cli_part *part) {
    ANeuralNetworksCompilation_free(part->compilation);
    free(part->inputs.items);
}

void cli_run_reference(const cli_layers *layers, const cli_layer *layer, cli_value *values) {
    char *subject = cli_format("layer %td, %s", layer - layers->items, layer->operation);
    cli_part part;
    cli_part_options reference = {.device = "nnapi-reference"};
    cli_check(cli_compile_part(layers, layer, values, reference, &part), subject);
    cli_check(cli_run_part(&part, values, values), subject);
    cli_free_part(&part);
    free(subject);
}
