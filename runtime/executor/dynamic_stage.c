#include "runtime/executor/dynamic_stage.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/model/signature.h"

typedef struct stage {
    nn_call call;
    const nn_program *program;
    nn_frame *frame;
    const nn_operation *operation;
    nn_program_runner *run_body;
    const nn_run *run;
    nn_buffer **outputs;
} stage;

static void *take(const stage *self, size_t count, size_t size) {
    return nn_scratch_take(&self->frame->scratch, count, size, self->run->error);
}

/* Runs a referenced model. With `may_update`, each output may be its input, changed in place. */
static int invoke(const stage *self, const nn_tensor *reference, const nn_tensor *inputs,
                  nn_buffer *const *outputs, bool may_update) {
    nn_program *callee = nn_program_of(self->program->set, reference->data);
    for (uint32_t i = 0; i < callee->input_count; i++)
        NN_REQUIRE(
            &self->call,
            inputs[i].omitted || nn_shape_satisfies(&inputs[i].shape, &callee->inputs[i].shape),
            reference, "declares its input %u with shape %s, but is given %s", i,
            nn_shape_text(&callee->inputs[i].shape).text, nn_shape_text(&inputs[i].shape).text);
    nn_frame *frame;
    NN_TRY(nn_frame_take(callee, &frame, self->run->error));
    for (uint32_t i = 0; i < callee->input_count; i++) frame->buffers[i].tensor = inputs[i];
    for (uint32_t i = 0; i < callee->output_count; i++)
        frame->slots[callee->input_count + i] = outputs[i];
    nn_run run = *self->run;
    if (may_update) run.journal = NULL; /* A failed run has no use for a loop's values. */
    for (uint32_t i = 0; may_update && i < callee->output_count; i++)
        outputs[i]->predecessor = &frame->buffers[i];
    int result = self->run_body(callee, frame, &run);
    for (uint32_t i = 0; may_update && i < callee->output_count; i++)
        outputs[i]->predecessor = NULL;
    nn_frame_return(callee, frame);
    return result;
}

static int run_if(const stage *self) {
    const nn_call *call = &self->call;
    uint32_t count;
    const nn_tensor *values = nn_repeated_inputs(call, "values", &count);
    return invoke(self, nn_input(call, nn_flag(call, "condition") ? "then" : "else"), values,
                  self->outputs, false);
}

static int reserve_carried(nn_frame *frame, size_t count, nn_error *error) {
    if (count <= frame->carried_count) return 0;
    nn_buffer *carried = reallocarray(frame->carried, count, sizeof *carried);
    if (!carried) return nn_out_of_memory(error);
    memset(carried + frame->carried_count, 0, (count - frame->carried_count) * sizeof *carried);
    frame->carried = carried, frame->carried_count = count;
    return 0;
}

static int loop(const stage *self) {
    const nn_call *call = &self->call;
    const nn_tensor *condition = nn_input(call, "condition"), *body = nn_input(call, "body");
    uint32_t count, carried = ((const nn_model *)body->data)->outputs.count;
    nn_tensor *values = (nn_tensor *)nn_repeated_inputs(call, "values", &count);
    /* Each value has two buffers, and the body writes the one that it does not read. */
    NN_TRY(reserve_carried(self->frame, 2 * (size_t)carried, call->error));
    nn_buffer **results = take(self, carried, sizeof(nn_buffer *));
    if (!results) return call->error->code;
    for (size_t turn = 0;; turn++) {
        uint8_t goes_on = 0;
        nn_buffer answer = {.offered = &goes_on, .offered_length = 1}, *answers = &answer;
        int result = invoke(self, condition, values, &answers, false);
        nn_buffer_free(&answer, self->run->allowance);
        if (result) return result;
        if (!goes_on) break;
        for (uint32_t i = 0; i < carried; i++) {
            nn_buffer *pair = &self->frame->carried[2 * (size_t)i];
            results[i] = pair + (values[i].data == pair->own);
        }
        /* The first turn reads memory that is not the loop's. */
        NN_TRY(invoke(self, body, values, results, turn > 0));
        for (uint32_t i = 0; i < carried; i++) values[i] = results[i]->tensor;
        NN_TRY(nn_run_checkpoint(self->run));
    }
    for (uint32_t i = 0; i < call->output_count; i++)
        NN_TRY(nn_buffer_assign(self->outputs[i], &values[i], self->run));
    return 0;
}

static int run_while(const stage *self) {
    nn_control *control = self->run->control;
    uint64_t timeout = self->run->request->loop_timeout_ns, outer = control->loop_deadline_ns;
    if (!timeout) timeout = NN_DEFAULT_LOOP_TIMEOUT_NS;
    if (timeout > NN_MAXIMUM_LOOP_TIMEOUT_NS) timeout = NN_MAXIMUM_LOOP_TIMEOUT_NS;
    /* An enclosing loop started earlier, so its deadline is the nearer. */
    if (!outer) control->loop_deadline_ns = nn_deadline_after(timeout);
    int result = loop(self);
    control->loop_deadline_ns = outer;
    return result;
}

static int allocate_output(const nn_call *call, nn_tensor *output) {
    const stage *self = call->owner;
    nn_buffer *buffer = self->outputs[output - call->outputs];
    NN_TRY(nn_check_resolved_output(call, output, &NN_UNRANKED));
    NN_TRY(nn_buffer_fit(buffer, output, self->run));
    output->data = buffer->tensor.data;
    return 0;
}

static int run_reference(stage *self) {
    nn_call *call = &self->call;
    const nn_request *request = self->run->request;
    uint64_t start = nn_now_ns();
    call->control = self->run->control;
    call->scratch = &self->frame->scratch;
    call->allocate_output = allocate_output;
    call->owner = self;
    for (uint32_t i = 0; i < call->output_count; i++) call->outputs[i].shape.unranked = false;
    if (call->definition->infer) NN_TRY(call->definition->infer(call));
    NN_TRY(call->definition->compute(call));
    if (request->profile)
        request->profile(request->profile_context,
                         &(nn_step_report){call->definition->name, "reference", call->outputs,
                                           .arena_offset = SIZE_MAX, start, nn_now_ns() - start});
    return 0;
}

static int gather_operands(stage *self, bool copies_inputs) {
    const nn_model *model = self->program->model;
    const nn_operation *operation = self->operation;
    uint32_t inputs = operation->inputs.count, outputs = operation->outputs.count;
    nn_tensor *tensors = take(self, (size_t)inputs + outputs, sizeof *tensors);
    self->outputs = take(self, outputs, sizeof(nn_buffer *));
    if (!tensors || !self->outputs) return self->run->error->code;
    self->call = nn_model_call(model, operation, tensors, self->run->error);
    const uint32_t *slots = self->program->partition.slots;
    for (uint32_t i = 0; i < outputs; i++)
        self->outputs[i] = self->frame->slots[slots[operation->outputs.items[i]]];
    for (uint32_t i = 0; i < inputs; i++) {
        uint32_t operand = operation->inputs.items[i];
        nn_tensor *input = &tensors[i];
        if (model->operands[operand].lifetime < NN_CONSTANT)
            *input = self->frame->slots[slots[operand]]->tensor;
        if (input->omitted || input->type == NN_MODEL) continue;
        if (!copies_inputs && (uintptr_t)input->data % nn_type(input->type)->size == 0) continue;
        void *copy = take(self, nn_tensor_bytes(input), 1);
        if (!copy) return self->run->error->code;
        if (input->data) memcpy(copy, input->data, nn_tensor_bytes(input));
        input->data = copy;
    }
    return nn_check_resolved_inputs(&self->call);
}

int nn_run_dynamic_stage(const nn_program *program, nn_frame *frame, const nn_operation *operation,
                         nn_program_runner *run_body, const nn_run *run) {
    stage self = {.program = program,
                  .frame = frame,
                  .operation = operation,
                  .run_body = run_body,
                  .run = run};
    const nn_definition *definition = operation->definition;
    nn_scratch_reset(&frame->scratch);
    NN_TRY(gather_operands(&self, definition->compute != NULL));
    NN_TRY(definition->compute                      ? run_reference(&self)
           : definition->code == ANEURALNETWORKS_IF ? run_if(&self)
                                                    : run_while(&self));
    for (uint32_t i = 0; i < operation->outputs.count; i++) {
        const nn_operand *declared = &program->model->operands[operation->outputs.items[i]];
        self.call.outputs[i].shape = self.outputs[i]->tensor.shape;
        NN_TRY(
            nn_check_resolved_output(&self.call, &self.call.outputs[i], &declared->tensor.shape));
    }
    return nn_run_checkpoint(run);
}
