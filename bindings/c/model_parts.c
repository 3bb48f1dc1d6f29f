/* Reads a finished model's operands, and makes a model of a part of it. */
#include <nnapid.h>
#include <stdlib.h>

#include "bindings/c/last_error.h"
#include "runtime/model/model.h"

static int check_operand(const nn_model *model, uint32_t index) {
    if (!model->finished) return NN_REFUSE(BAD_STATE, "the model is not finished");
    if (index < model->operand_count) return 0;
    return NN_REFUSE(BAD_DATA, "there is no operand %u: the model has %u", index,
                     model->operand_count);
}

int nnapid_model_get_operand(const ANeuralNetworksModel *model, uint32_t index,
                             nnapid_operand *operand) {
    NN_NOT_NULL(model);
    NN_NOT_NULL(operand);
    const nn_model *graph = (const nn_model *)model;
    NN_TRY(check_operand(graph, index));
    const nn_operand *source = &graph->operands[index];
    const nn_tensor *tensor = &source->tensor;
    *operand = (nnapid_operand){.type = tensor->type,
                                .scale = tensor->scale,
                                .zero_point = tensor->zero_point,
                                .is_omitted = source->lifetime == NN_NO_VALUE};
    if (tensor->channels) {
        operand->channels = (ANeuralNetworksSymmPerChannelQuantParams){
            tensor->channels->axis, tensor->channels->count, tensor->channels->scales};
        operand->channel_zero_points = tensor->channels->zero_points;
    }
    if (source->lifetime == NN_SUBGRAPH) operand->model = tensor->data;
    if (source->lifetime == NN_CONSTANT) {
        operand->value = tensor->data;
        operand->length = nn_tensor_bytes(tensor);
    }
    return 0;
}

typedef struct extraction {
    const nn_model *whole;
    nn_model *part;
    struct {
        bool is_given, is_needed, is_copied;
        uint32_t copy;
    } *operands;
    uint32_t *scratch; /* Room for the longest pair of operand lists. */
    nn_error *error;
} extraction;

/* Adds an operand of the same type, which has no value yet. */
static int add_like(const extraction *job, const nn_tensor *tensor, uint32_t *copy) {
    *copy = job->part->operand_count;
    NN_TRY(nn_model_add_tensor(job->part, tensor, job->error));
    if (!tensor->channels) return 0;
    return nn_model_set_channels(job->part, *copy, tensor->channels, job->error);
}

static int copy_operand(const extraction *job, uint32_t index, uint32_t *copy) {
    const nn_operand *source = &job->whole->operands[index];
    const nn_tensor *tensor = &source->tensor;
    *copy = job->operands[index].copy;
    if (job->operands[index].is_copied) return 0;
    NN_TRY(add_like(job, tensor, copy));
    job->operands[index].copy = *copy;
    job->operands[index].is_copied = true;
    if (job->operands[index].is_given) return 0;
    if (source->lifetime == NN_MODEL_INPUT)
        return NN_REFUSE(BAD_DATA,
                         "the outputs depend on operand %u, which is not among the inputs", index);
    if (source->lifetime == NN_SUBGRAPH)
        return nn_model_set_subgraph(job->part, *copy, tensor->data, job->error);
    if (source->lifetime < NN_CONSTANT) return 0;
    size_t length = tensor->data ? nn_tensor_bytes(tensor) : 0;
    return nn_model_refer_to_value(job->part, *copy, tensor->data, length, source->keeper,
                                   job->error);
}

static bool is_needed(const extraction *job, const nn_operation *operation) {
    for (uint32_t i = 0; i < operation->outputs.count; i++) {
        uint32_t index = operation->outputs.items[i];
        if (job->operands[index].is_needed && !job->operands[index].is_given) return true;
    }
    return false;
}

static int copy_operation(const extraction *job, const nn_operation *operation) {
    uint32_t *inputs = job->scratch, *outputs = inputs + operation->inputs.count;
    for (uint32_t i = 0; i < operation->inputs.count; i++) {
        job->operands[operation->inputs.items[i]].is_needed = true;
        NN_TRY(copy_operand(job, operation->inputs.items[i], &inputs[i]));
    }
    for (uint32_t i = 0; i < operation->outputs.count; i++) {
        uint32_t index = operation->outputs.items[i];
        /* An output that the part is given instead goes to an operand which nothing reads. */
        NN_TRY(job->operands[index].is_given
                   ? add_like(job, &job->whole->operands[index].tensor, &outputs[i])
                   : copy_operand(job, index, &outputs[i]));
    }
    return nn_model_add_operation(job->part, operation->definition, operation->inputs.count, inputs,
                                  operation->outputs.count, outputs, job->error);
}

static int extract(const extraction *job, uint32_t input_count, const uint32_t *inputs,
                   uint32_t output_count, const uint32_t *outputs) {
    for (uint32_t i = 0; i < input_count; i++) job->operands[inputs[i]].is_given = true;
    for (uint32_t i = 0; i < output_count; i++) job->operands[outputs[i]].is_needed = true;
    /* Backwards, so that readers come before writers. Finishing puts them in order again. */
    for (uint32_t i = job->whole->order.count; i--;) {
        const nn_operation *operation = &job->whole->operations[job->whole->order.items[i]];
        if (is_needed(job, operation)) NN_TRY(copy_operation(job, operation));
    }
    uint32_t *ends = job->scratch;
    for (size_t i = 0; i < (size_t)input_count + output_count; i++)
        NN_TRY(copy_operand(job, i < input_count ? inputs[i] : outputs[i - input_count], &ends[i]));
    NN_TRY(nn_model_identify(job->part, input_count, ends, output_count, ends + input_count,
                             job->error));
    return nn_model_finish(job->part, job->error);
}

int nnapid_model_extract(const ANeuralNetworksModel *model, uint32_t input_count,
                         const uint32_t *inputs, uint32_t output_count, const uint32_t *outputs,
                         bool allow_extensions, ANeuralNetworksModel **part) {
    NN_NOT_NULL(part);
    *part = NULL;
    NN_NOT_NULL(model);
    if (input_count) NN_NOT_NULL(inputs);
    NN_NOT_NULL(outputs);
    const nn_model *whole = (const nn_model *)model;
    for (uint32_t i = 0; i < input_count; i++) NN_TRY(check_operand(whole, inputs[i]));
    for (uint32_t i = 0; i < output_count; i++) NN_TRY(check_operand(whole, outputs[i]));
    size_t longest = (size_t)input_count + output_count;
    for (uint32_t i = 0; i < whole->operation_count; i++) {
        size_t count =
            (size_t)whole->operations[i].inputs.count + whole->operations[i].outputs.count;
        if (count > longest) longest = count;
    }
    extraction job = {.whole = whole, .part = nn_model_create(), .error = nn_last_error()};
    job.operands = calloc(whole->operand_count + 1, sizeof *job.operands);
    job.scratch = calloc(longest + 1, sizeof *job.scratch);
    int result;
    if (job.part && job.operands && job.scratch) {
        job.part->relaxed = whole->relaxed;
        job.part->extended = whole->extended && allow_extensions;
        result = extract(&job, input_count, inputs, output_count, outputs);
    } else {
        result = nn_out_of_memory(job.error);
    }
    free(job.operands);
    free(job.scratch);
    if (result)
        nn_model_release(job.part);
    else
        *part = (ANeuralNetworksModel *)job.part;
    return result;
}
