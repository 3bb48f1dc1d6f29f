#include "runtime/executor/program.h"

#include <search.h>
#include <stdlib.h>

static int by_model(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const nn_program *)a)->model;
    uintptr_t second = (uintptr_t)((const nn_program *)b)->model;
    return (first > second) - (first < second);
}

nn_program *nn_program_of(const nn_program_set *set, const nn_model *model) {
    nn_program *const *found = tfind(&(nn_program){model}, &set->by_model, by_model);
    return found ? *found : NULL;
}

static int copy_declarations(nn_program *program, nn_error *error) {
    const nn_model *model = program->model;
    size_t count = (size_t)model->inputs.count + model->outputs.count;
    nn_tensor *tensors = nn_scratch_take(&program->memory, count, sizeof *tensors, error);
    if (!tensors) return error->code;
    for (size_t i = 0; i < count; i++) {
        tensors[i] = model->operands[model->inputs.items[i]].tensor;
        const nn_channel_quantization *channels = tensors[i].channels;
        if (!channels) continue;
        void *room = nn_scratch_take(&program->memory, nn_channels_size(channels), 1, error);
        if (!room) return error->code;
        tensors[i].channels = nn_channels_copy(channels, room);
    }
    program->inputs = tensors, program->input_count = model->inputs.count;
    program->outputs = tensors + model->inputs.count, program->output_count = model->outputs.count;
    return 0;
}

/* Plans the stage now if its declarations, or the usual shapes, leave nothing open. `is_final` is
 * set if no execution could call for another plan. */
static int plan_ahead(nn_plan_cache *cache, const nn_control *control, bool *is_final,
                      nn_error *error) {
    const nn_stage *stage = cache->stage;
    nn_tensor *inputs = calloc(stage->input_count + 1, sizeof *inputs);
    if (!inputs) return nn_out_of_memory(error);
    bool is_known = true, is_certain = true;
    for (uint32_t i = 0; i < stage->input_count; i++) {
        const nn_operand *operand = &cache->model->operands[stage->inputs[i].operand];
        inputs[i] = operand->tensor;
        if (operand->usual) inputs[i].shape = *operand->usual;
        is_known &= nn_shape_is_known(&inputs[i].shape) && !stage->inputs[i].steers;
        is_certain &= stage->inputs[i].required && !operand->usual;
    }
    int result = is_known ? nn_plan_cache_prepare(cache, inputs, control, error) : 0;
    free(inputs);
    *is_final = is_known && is_certain;
    /* The misfit may be an input that executions will omit, or give another shape. */
    return result == ANEURALNETWORKS_BAD_DATA && !is_certain ? 0 : result;
}

static int add_program(nn_program_set *set, const nn_model *model, const nn_control *control,
                       nn_error *error);

static int add_referenced(nn_program_set *set, const nn_model *model, const nn_operation *operation,
                          const nn_control *control, nn_error *error) {
    for (uint32_t i = 0; i < operation->inputs.count; i++) {
        const nn_operand *operand = &model->operands[operation->inputs.items[i]];
        if (operand->lifetime == NN_SUBGRAPH && !nn_program_of(set, operand->tensor.data))
            NN_TRY(add_program(set, operand->tensor.data, control, error));
    }
    return 0;
}

static int add_program(nn_program_set *set, const nn_model *model, const nn_control *control,
                       nn_error *error) {
    nn_program *program = calloc(1, sizeof *program);
    if (!program) return nn_out_of_memory(error);
    *program = (nn_program){nn_model_retain(model),
                            set,
                            set->all,
                            {set->planner.allowance},
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    set->all = program;
    if (!set->main) set->main = program;
    if (!tsearch(program, &set->by_model, by_model)) return nn_out_of_memory(error);
    nn_partition *partition = &program->partition;
    NN_TRY(copy_declarations(program, error));
    NN_TRY(nn_partition_model(model, &program->memory, partition, error));
    program->caches =
        nn_scratch_take(&program->memory, partition->stage_count, sizeof(nn_plan_cache), error);
    if (!program->caches) return error->code;
    for (uint32_t i = 0; i < partition->stage_count; i++)
        nn_plan_cache_init(&program->caches[i], &set->planner, model, &partition->stages[i]);

    bool is_final = false;
    for (uint32_t i = 0; i < partition->stage_count; i++) {
        const nn_stage *stage = &partition->stages[i];
        NN_TRY(stage->is_dynamic
                   ? add_referenced(set, model, stage->operations->operation, control, error)
                   : plan_ahead(&program->caches[i], control, &is_final, error));
    }
    if (program == set->main && partition->stage_count == 1 && is_final) {
        nn_model_release(model);
        program->model = program->caches->model = NULL;
    }
    return 0;
}

int nn_program_set_build(nn_program_set *set, const nn_model *model, const nn_control *control,
                         nn_error *error) {
    return add_program(set, model, control, error);
}

static void destroy_program(nn_program *program) {
    nn_allowance *allowance = program->memory.allowance;
    nn_frame_return(program, NULL); /* Which puts the latest on the list. */
    for (nn_frame *frame; (frame = program->idle); free(frame)) {
        program->idle = frame->next_idle;
        for (uint32_t i = 0; i < program->partition.slot_count; i++)
            nn_buffer_free(&frame->buffers[i], allowance);
        for (size_t i = 0; i < frame->carried_count; i++)
            nn_buffer_free(&frame->carried[i], allowance);
        free(frame->carried);
        nn_scratch_free(&frame->scratch);
    }
    for (uint32_t i = 0; program->caches && i < program->partition.stage_count; i++)
        nn_plan_cache_destroy(&program->caches[i]);
    pthread_mutex_destroy(&program->lock);
    nn_scratch_free(&program->memory);
    nn_model_release(program->model);
    free(program);
}

static void keep_program(void *program) {
    (void)program;
}

void nn_program_set_destroy(nn_program_set *set) {
    tdestroy(set->by_model, keep_program);
    for (nn_program *program; (program = set->all); destroy_program(program))
        set->all = program->next;
}

int nn_frame_take(nn_program *program, nn_frame **frame, nn_error *error) {
    size_t count = program->partition.slot_count;
    nn_frame *taken = atomic_exchange(&program->latest, NULL);
    if (!taken) {
        pthread_mutex_lock(&program->lock);
        taken = program->idle;
        if (taken) program->idle = taken->next_idle;
        pthread_mutex_unlock(&program->lock);
    }
    if (!taken) {
        taken = calloc(1, sizeof *taken + count * (sizeof(nn_buffer) + sizeof(nn_buffer *)));
        if (!taken) return nn_out_of_memory(error);
        taken->scratch.allowance = program->memory.allowance;
        taken->slots = (nn_buffer **)(taken->buffers + count);
        for (size_t i = 0; i < count; i++) taken->slots[i] = &taken->buffers[i];
    }
    *frame = taken;
    return 0;
}

void nn_frame_return(nn_program *program, nn_frame *frame) {
    frame = atomic_exchange(&program->latest, frame);
    if (!frame) return;
    pthread_mutex_lock(&program->lock);
    frame->next_idle = program->idle;
    program->idle = frame;
    pthread_mutex_unlock(&program->lock);
}
