/* Holds every outline to its operation's shape rule, on random calls with parts forgotten. */
#include <stdlib.h>

#include "runtime/builder/evaluate.h"
#include "runtime/model/signature.h"
#include "runtime/ops/table.h"
#include "runtime/tests/graph_builder.h"
#include "runtime/tests/sketch.h"

enum { CALLS_WANTED = 150, MOST_ATTEMPTS = 6000, MOST_EDITS = 5 };

/* One operation, with a few of its plausible settings changed. */
static void draw_operation(sketch *drawn, uint8_t table_index, unsigned *seed) {
    uint8_t bytes[SKETCH_TRIPLE * (MOST_EDITS + 2)] = {UINT8_MAX, rand_r(seed), table_index};
    size_t count = SKETCH_TRIPLE * (size_t)(2 + rand_r(seed) % MOST_EDITS);
    for (size_t i = SKETCH_TRIPLE; i < count; i++)
        bytes[i] = i % SKETCH_TRIPLE == 2 ? rand_r(seed) % 20 : rand_r(seed) % SKETCH_FIRST_MARKER;
    sketch_decode(drawn, bytes, count);
}

static void reset_outputs(const nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].shape = (nn_shape){.unranked = nn_type(call->outputs[i].type)->is_tensor};
}

static bool make_call(const sketch *drawn, nn_tensor *room, nn_call *call, nn_error *error) {
    const sketch_operation *operation = drawn->operations;
    *call = (nn_call){.definition = operation->definition,
                      .inputs = room,
                      .outputs = room + operation->input_count,
                      .input_count = operation->input_count,
                      .output_count = operation->output_count,
                      .extended = true,
                      .error = error};
    for (uint32_t i = 0; i < call->input_count; i++) {
        const sketch_operand *operand = &drawn->operands[operation->inputs[i]];
        room[i] = operand->tensor;
        room[i].omitted |= operand->lifetime == NN_NO_VALUE;
        if (operand->bytes != nn_tensor_bytes(&room[i]) || nn_tensor_check_size(&room[i], error))
            return false;
    }
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i] = drawn->operands[operation->outputs[i]].tensor;
    reset_outputs(call);
    return nn_match_signature(call) == 0 && nn_infer_call(call) == 0;
}

/* Returns whether every steering value is still there. */
static bool forget(const nn_call *call, nn_tensor *inputs, unsigned *seed) {
    bool forgets_values = rand_r(seed) % 2, keeps_steering = true;
    for (uint32_t i = 0; i < call->input_count; i++) {
        bool steers = nn_input_steers(call, i);
        if (inputs[i].omitted || (steers && !(forgets_values && rand_r(seed) % 2))) continue;
        keeps_steering &= !steers;
        inputs[i].data = NULL;
        for (uint32_t axis = 0; axis < inputs[i].shape.rank; axis++)
            if (rand_r(seed) % 3 == 0) inputs[i].shape.dims[axis] = NN_UNKNOWN_SIZE;
    }
    return keeps_steering;
}

static void check_outline(const nn_call *inferred, unsigned *seed) {
    nn_tensor room[2 * SKETCH_MOST_LISTED];
    nn_call call = *inferred;
    for (uint32_t i = 0; i < call.input_count + call.output_count; i++) room[i] = call.inputs[i];
    call.inputs = room;
    call.outputs = room + call.input_count;
    reset_outputs(&call);
    int32_t code = call.definition->code;
    /* The ranks that these give depend on their inputs' sizes. */
    bool must_tell_rank =
        forget(&call, room, seed) && code != ANEURALNETWORKS_SQUEEZE && code != NNAPID_GATHER_ND;
    if (nn_outline_call(&call)) fail_msg("%s", call.error->message);
    for (uint32_t i = 0; i < call.output_count; i++) {
        const nn_shape *told = &call.outputs[i].shape, *actual = &inferred->outputs[i].shape;
        if (!nn_shape_satisfies(actual, told) || (must_tell_rank && told->unranked))
            fail_msg("%s of %s outlines %s as %s", call.definition->name,
                     nn_shape_text(&room->shape).text, nn_shape_text(actual).text,
                     nn_shape_text(told).text);
    }
}

static void outlines_never_contradict_shape_rules(void **state) {
    (void)state;
    static sketch drawn;
    size_t count, unreached = 0;
    const nn_definition *const *table = nn_operations(&count);
    for (size_t index = 0; index < count; index++) {
        if (table[index]->shapes_depend_on_data) continue;
        unsigned seed = (unsigned)table[index]->code, calls = 0;
        for (int attempt = 0; attempt < MOST_ATTEMPTS && calls < CALLS_WANTED; attempt++) {
            nn_tensor room[2 * SKETCH_MOST_LISTED];
            nn_call call;
            nn_error error;
            draw_operation(&drawn, (uint8_t)index, &seed);
            bool is_valid = make_call(&drawn, room, &call, &error);
            for (int i = 0; is_valid && i < 6; i++) check_outline(&call, &seed);
            calls += is_valid;
            sketch_clear(&drawn);
        }
        if (calls) continue;
        print_message("No random call of %s was valid: give it hints in sketch_decode.c.\n",
                      table[index]->name);
        unreached++;
    }
    assert_int_equal(unreached, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(outlines_never_contradict_shape_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
