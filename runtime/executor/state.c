#include "runtime/executor/state.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/model/sparing.h"
#include "runtime/ops/elements.h"

#define BAD_DATA(error, ...) nn_fail(error, ANEURALNETWORKS_BAD_DATA, __VA_ARGS__)

typedef struct value {
    const char *name;
    struct value *next;
    nn_buffer now;
    nn_buffer other;           /* Receives the successor, and afterwards holds the predecessor. */
    const nn_tensor *declared; /* While a run has it. */
    bool exists;
    bool was_started, was_swapped; /* By the latest run. */
} value;

struct nn_state {
    atomic_bool is_taken;
    nn_scratch_pool memory;
    void *by_name; /* A tsearch tree. */
    value *values;
    nn_journal journal;
    uint64_t version, earlier_version, highest_version;
};

static int by_name(const void *a, const void *b) {
    return strcmp(((const value *)a)->name, ((const value *)b)->name);
}

static const char *keep_name(nn_scratch_pool *memory, const char *name, nn_error *error) {
    size_t size = strlen(name) + 1;
    char *copy = nn_scratch_take(memory, size, 1, error);
    return copy ? memcpy(copy, name, size) : NULL;
}

int nn_keep_carried(nn_program *program, nn_names names, nn_names *kept, nn_error *error) {
    if (names.count > program->input_count || names.count > program->output_count)
        return BAD_DATA(error, "a model with %u inputs and %u outputs cannot carry %u of each",
                        program->input_count, program->output_count, names.count);
    const char **copies =
        (const char **)nn_scratch_take(&program->memory, names.count, sizeof *copies, error);
    if (!copies) return error->code;
    for (uint32_t i = 0; i < names.count; i++) {
        const nn_tensor *input = &program->inputs[program->input_count - names.count + i];
        const nn_tensor *output = &program->outputs[program->output_count - names.count + i];
        nn_shape both = input->shape;
        if (!nn_same_element_type(input, output) || !nn_merge_shapes(&both, &output->shape))
            return BAD_DATA(error, "\"%s\" is %s %s, and cannot be fed by an output of %s %s",
                            names.items[i], nn_type(input->type)->name,
                            nn_shape_text(&input->shape).text, nn_type(output->type)->name,
                            nn_shape_text(&output->shape).text);
        if (input->shape.unranked || input->channels)
            return BAD_DATA(error,
                            "\"%s\" cannot be carried: it needs a rank, and at most one scale",
                            names.items[i]);
        copies[i] = keep_name(&program->memory, names.items[i], error);
        if (!copies[i]) return error->code;
    }
    *kept = (nn_names){copies, names.count};
    return 0;
}

int nn_state_create(nn_allowance *allowance, nn_state **state, nn_error *error) {
    *state = calloc(1, sizeof **state);
    if (!*state) return nn_out_of_memory(error);
    (*state)->memory.allowance = (*state)->journal.memory.allowance = allowance;
    return 0;
}

static void keep_value(void *each) {
    (void)each;
}

void nn_state_destroy(nn_state *state) {
    if (!state) return;
    for (value *each = state->values; each; each = each->next) {
        nn_buffer_free(&each->now, state->memory.allowance);
        nn_buffer_free(&each->other, state->memory.allowance);
    }
    tdestroy(state->by_name, keep_value);
    nn_scratch_free(&state->journal.memory);
    nn_scratch_free(&state->memory);
    free(state);
}

static value *value_named(nn_state *state, const char *name, nn_error *error) {
    value *const *found = tfind(&(value){name}, &state->by_name, by_name);
    if (found) return *found;
    value *made = nn_scratch_take(&state->memory, 1, sizeof *made, error);
    if (made) made->name = keep_name(&state->memory, name, error);
    if (!made || !made->name) return NULL;
    if (!tsearch(made, &state->by_name, by_name)) {
        nn_out_of_memory(error);
        return NULL;
    }
    made->now.is_sparse = made->other.is_sparse = true;
    made->next = state->values;
    return state->values = made;
}

static void swap_buffers(value *self) {
    nn_buffer now = self->now;
    self->now = self->other;
    self->other = now;
}

static void keep_latest_run(nn_state *state) {
    nn_journal_forget(&state->journal);
    for (value *each = state->values; each; each = each->next)
        each->was_started = each->was_swapped = false;
    state->earlier_version = state->version;
}

static void undo_latest_run(nn_state *state) {
    nn_journal_restore(&state->journal);
    for (value *each = state->values; each; each = each->next) {
        if (each->was_swapped) swap_buffers(each);
        if (!each->was_started) continue;
        nn_buffer_free(&each->now, state->memory.allowance);
        each->exists = false;
    }
    state->version = state->earlier_version;
    keep_latest_run(state);
}

void nn_state_undo(nn_state *state) {
    if (atomic_exchange(&state->is_taken, true)) return;
    undo_latest_run(state);
    atomic_store(&state->is_taken, false);
}

/* A request that its client gave up on may arrive after a later one, and must then do nothing. */
static int take(nn_state *state, nn_versions versions, nn_error *error) {
    if (atomic_exchange(&state->is_taken, true))
        return nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
                       "the state is still in use by an earlier request");
    bool is_known = versions.from == state->version || versions.from == state->earlier_version;
    if (versions.to && (!is_known || versions.to <= state->highest_version)) {
        nn_fail(error, ANEURALNETWORKS_BAD_STATE,
                "the state is at version %" PRIu64 ", and cannot go from %" PRIu64 " to %" PRIu64,
                state->version, versions.from, versions.to);
        atomic_store(&state->is_taken, false);
        return error->code;
    }
    if (versions.to && versions.from != state->version) undo_latest_run(state);
    state->highest_version = versions.to ? versions.to : state->highest_version + 1;
    return 0;
}

int nn_state_begin(nn_state *state, nn_versions versions, nn_run *run) {
    if (run->allowance != state->memory.allowance)
        return BAD_DATA(run->error, "the state and the compilation belong to different clients");
    NN_TRY(take(state, versions, run->error));
    keep_latest_run(state);
    run->journal = &state->journal;
    return 0;
}

/* The first size of the first input that leaves it open and has more; otherwise NN_UNKNOWN_SIZE. */
static uint32_t batch_of(const nn_program *program, uint32_t input_count, const nn_frame *frame) {
    for (uint32_t i = 0; i < input_count; i++) {
        const nn_shape *declared = &program->inputs[i].shape;
        const nn_tensor *given = &frame->buffers[i].tensor;
        if (declared->rank > 1 && declared->dims[0] == NN_UNKNOWN_SIZE && !given->omitted)
            return given->shape.dims[0];
    }
    return NN_UNKNOWN_SIZE;
}

/* New memory is zeros already, and stays out of the process until it is written. */
static int start_value(value *self, uint32_t batch, const nn_run *run) {
    enum { BATCH_AXES = 2 }; /* Recurrent layers put their layers or directions first. */
    nn_tensor tensor = *self->declared;
    for (uint32_t axis = 0; axis < tensor.shape.rank; axis++) {
        if (tensor.shape.dims[axis] != NN_UNKNOWN_SIZE) continue;
        tensor.shape.dims[axis] = axis < BATCH_AXES && batch != NN_UNKNOWN_SIZE ? batch : 0;
        batch = NN_UNKNOWN_SIZE;
    }
    NN_TRY(nn_tensor_check_size(&tensor, run->error));
    NN_TRY(nn_buffer_fit(&self->now, &tensor, run));
    for (size_t i = 0, count = tensor.zero_point ? nn_element_count(&tensor) : 0; i < count; i++)
        nn_store_raw(&self->now.tensor, i, tensor.zero_point);
    self->exists = self->was_started = true;
    return 0;
}

static int check_fit(const value *self, const nn_tensor *tensor, nn_error *error) {
    if (nn_same_element_type(tensor, self->declared) &&
        nn_shape_satisfies(&tensor->shape, &self->declared->shape))
        return 0;
    return BAD_DATA(error, "the state's \"%s\" would be %s %s, where the model takes %s %s",
                    self->name, nn_type(tensor->type)->name, nn_shape_text(&tensor->shape).text,
                    nn_type(self->declared->type)->name,
                    nn_shape_text(&self->declared->shape).text);
}

int nn_state_bind(nn_state *state, const nn_program *program, nn_names carried, nn_frame *frame,
                  const nn_run *run) {
    uint32_t first_input = program->input_count - carried.count;
    uint32_t first_output = program->input_count + program->output_count - carried.count;
    uint32_t batch = batch_of(program, first_input, frame);
    for (uint32_t i = 0; i < carried.count; i++) {
        value *self = value_named(state, carried.items[i], run->error);
        if (!self) return run->error->code;
        if (self->declared)
            return BAD_DATA(run->error, "the model carries \"%s\" twice", self->name);
        self->declared = &program->inputs[first_input + i];
        if (!self->exists) NN_TRY(start_value(self, batch, run));
        NN_TRY(check_fit(self, &self->now.tensor, run->error));
        self->now.predecessor = NULL;
        self->other.predecessor = frame->slots[first_input + i] = &self->now;
        frame->slots[first_output + i] = &self->other;
    }
    return 0;
}

int nn_state_end(nn_state *state, int result, nn_error *error) {
    for (const value *each = state->values; each && !result; each = each->next)
        if (each->declared) result = check_fit(each, &each->other.tensor, error);
    for (value *each = state->values; each; each = each->next) {
        if (!each->declared) continue;
        each->declared = NULL;
        each->was_swapped = !result && each->other.tensor.data != each->now.tensor.data;
        if (each->was_swapped)
            swap_buffers(each);
        else
            nn_buffer_free(&each->other, state->memory.allowance);
    }
    if (result)
        undo_latest_run(state);
    else
        state->version = state->highest_version;
    atomic_store(&state->is_taken, false);
    return result;
}

static int copy_value(nn_state *clone, const value *source, const nn_run *run) {
    value *copy = value_named(clone, source->name, run->error);
    if (!copy) return run->error->code;
    NN_TRY(nn_control_check(run->control, run->error));
    NN_TRY(nn_buffer_fit(&copy->now, &source->now.tensor, run));
    nn_copy_sparingly(copy->now.tensor.data, source->now.tensor.data,
                      nn_tensor_bytes(&source->now.tensor));
    copy->exists = true;
    return 0;
}

int nn_state_clone(nn_state *state, nn_versions versions, nn_control *control, nn_state **clone,
                   nn_error *error) {
    NN_TRY(take(state, versions, error));
    nn_run run = {.allowance = state->memory.allowance, .control = control, .error = error};
    nn_state *made;
    int result = nn_state_create(run.allowance, &made, error);
    for (const value *each = state->values; each && !result; each = each->next)
        if (each->exists) result = copy_value(made, each, &run);
    if (result) {
        nn_state_destroy(made);
    } else {
        made->version = made->earlier_version = made->highest_version = state->version;
        *clone = made;
    }
    atomic_store(&state->is_taken, false);
    return result;
}
