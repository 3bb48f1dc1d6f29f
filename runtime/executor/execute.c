/* Checks an execution's arguments, runs the program on them and delivers the outputs. */
#include <string.h>

#include "runtime/executor/compilation.h"
#include "runtime/executor/run_program.h"

#define BAD_DATA(error, ...) nn_fail(error, ANEURALNETWORKS_BAD_DATA, __VA_ARGS__)

/* The usual case, which a model of microseconds cannot afford to find out by merging shapes. */
static bool adds_nothing(const nn_argument *argument, const nn_shape *shape) {
    return nn_shape_is_known(shape) &&
           (!argument->shape.rank || nn_shape_equal(&argument->shape, shape));
}

/* Adds what an argument states to the declared shape. */
static int complete_shape(nn_shape *shape, const nn_argument *argument, const nn_tensor *declared,
                          nn_error *error) {
    *shape = declared->shape;
    if (argument->shape.rank > NN_MAX_RANK)
        return BAD_DATA(error, "rank %u is past the limit of %d", argument->shape.rank,
                        NN_MAX_RANK);
    if (argument->shape.rank && !nn_type(declared->type)->is_tensor)
        return BAD_DATA(error, "a scalar has no dimensions");
    nn_shape given = nn_shape_from_nnapi(&argument->shape);
    if (nn_merge_shapes(shape, &given)) return 0;
    return BAD_DATA(error, "shape %s does not fit the model's %s", nn_shape_text(&given).text,
                    nn_shape_text(&declared->shape).text);
}

static int bind_input(nn_buffer *buffer, const nn_argument *argument, const nn_tensor *declared,
                      const nn_run *run) {
    nn_tensor tensor = *declared;
    tensor.omitted = argument->omitted;
    if (!tensor.omitted) {
        if (!adds_nothing(argument, &declared->shape)) {
            NN_TRY(complete_shape(&tensor.shape, argument, declared, run->error));
            tensor.shape = nn_shape_to_nnapi(&tensor.shape); /* What is still open is empty. */
        }
        NN_TRY(nn_tensor_check_size(&tensor, run->error));
        size_t bytes = nn_tensor_bytes(&tensor), length = argument->data ? argument->length : 0;
        if (!bytes && length && !nn_shape_is_known(&declared->shape))
            return BAD_DATA(run->error, "shape %s is not fully specified",
                            nn_shape_text(&tensor.shape).text);
        if (length < bytes)
            return BAD_DATA(run->error, "%s %s takes %zu bytes, not %zu",
                            nn_type(tensor.type)->name, nn_shape_text(&tensor.shape).text, bytes,
                            length);
        tensor.data = argument->data;
    }
    buffer->tensor = tensor;
    bool is_aligned = tensor.data && (uintptr_t)tensor.data % nn_type(tensor.type)->size == 0;
    return is_aligned ? 0 : nn_buffer_assign(buffer, &tensor, run);
}

static int bind_arguments(const nn_compilation *compilation, nn_frame *frame, const nn_run *run) {
    const nn_program *program = compilation->programs.main;
    const nn_request *request = run->request;
    uint32_t inputs = program->input_count - compilation->carried.count;
    uint32_t outputs = program->output_count - compilation->carried.count;
    if (request->input_count != inputs || request->output_count != outputs)
        return BAD_DATA(run->error, "the model has %u inputs and %u outputs, not %u and %u", inputs,
                        outputs, request->input_count, request->output_count);
    for (uint32_t i = 0; i < request->input_count; i++)
        if (bind_input(&frame->buffers[i], &request->inputs[i], &program->inputs[i], run))
            return nn_add_context(run->error, "input %u", i);
    for (uint32_t i = 0; i < request->output_count; i++) {
        nn_argument *argument = &request->outputs[i];
        nn_buffer *buffer = &frame->buffers[program->input_count + i];
        nn_shape shape = {0};
        if (!argument->omitted && !adds_nothing(argument, &program->outputs[i].shape) &&
            complete_shape(&shape, argument, &program->outputs[i], run->error))
            return nn_add_context(run->error, "output %u", i);
        buffer->offered = argument->omitted ? NULL : argument->data;
        buffer->offered_length = argument->length;
    }
    return 0;
}

static int deliver_outputs(const nn_program *program, nn_frame *frame, const nn_run *run) {
    const nn_request *request = run->request;
    nn_error *error = run->error;
    int result = 0;
    for (uint32_t i = 0; i < request->output_count; i++) {
        nn_argument *argument = &request->outputs[i];
        nn_buffer *buffer = &frame->buffers[program->input_count + i];
        const nn_tensor *output = &buffer->tensor;
        size_t bytes = nn_tensor_bytes(output), length = argument->data ? argument->length : 0;
        if (!argument->omitted && !adds_nothing(argument, &output->shape)) {
            nn_shape given = nn_shape_from_nnapi(&argument->shape);
            if (!nn_shape_satisfies(&output->shape, &given))
                return BAD_DATA(error, "output %u was given shape %s, but comes out as %s", i,
                                nn_shape_text(&given).text, nn_shape_text(&output->shape).text);
        }
        argument->shape = output->shape;
        if (argument->omitted || !bytes || output->data == argument->data) continue;
        if (bytes <= length)
            memcpy(argument->data, output->data, bytes);
        else if (argument->may_grow)
            argument->grown = nn_buffer_yield(buffer, run->allowance);
        else if (!result)
            result = nn_fail(error, ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE,
                             "output %u: %s %s takes %zu bytes, but has room for %zu", i,
                             nn_type(output->type)->name, nn_shape_text(&output->shape).text, bytes,
                             length);
    }
    return result;
}

static int run_frame(nn_compilation *compilation, nn_state *state, nn_frame *frame,
                     const nn_run *run) {
    nn_program *program = compilation->programs.main;
    NN_TRY(bind_arguments(compilation, frame, run));
    if (state) NN_TRY(nn_state_bind(state, program, compilation->carried, frame, run));
    NN_TRY(nn_program_run(program, frame, run));
    return deliver_outputs(program, frame, run);
}

static int run_on_state(nn_compilation *compilation, nn_frame *frame, nn_run *run) {
    nn_state *state = run->request->state, *passing = NULL;
    if (!state && !compilation->carried.count) return run_frame(compilation, NULL, frame, run);
    if (!state) NN_TRY(nn_state_create(run->allowance, &passing, run->error));
    if (!state) state = passing;
    int result = nn_state_begin(state, run->request->versions, run);
    if (!result)
        result = nn_state_end(state, run_frame(compilation, state, frame, run), run->error);
    nn_state_destroy(passing);
    return result;
}

int nn_execute(nn_compilation *compilation, const nn_request *request, nn_error *error) {
    nn_program *program = compilation->programs.main;
    const nn_planner *planner = &compilation->programs.planner;
    nn_control unlimited = {0};
    nn_run run = {compilation->engine->pool,
                  planner->target.threads,
                  planner->allowance,
                  request->control ? request->control : &unlimited,
                  request,
                  error};
    nn_frame *frame;
    NN_TRY(nn_control_check(run.control, error));
    NN_TRY(nn_frame_take(program, &frame, error));
    nn_thread_pool_enter(run.pool);
    int result = run_on_state(compilation, frame, &run);
    nn_thread_pool_leave(run.pool);
    nn_frame_return(program, frame);
    return result;
}
