/* The ways in which the model leaves shapes for the execution to tell. */
#include "harness_run.h"

enum { SPARE_BYTES = 24, MOST_SHORT_OUTPUTS = 4 };

/* NNAPI wants fixed shapes around IF and WHILE. */
static void require_free_shapes(const TestCase *test) {
    if (test->graphs.count > 1) inapplicable();
}

void run_with_dynamic_outputs(const TestCase *test) {
    require_free_shapes(test);
    Trial trial = compiled_trial(test, HIDDEN_OUTPUT_SHAPES);
    Buffers buffers = plan_buffers(test);
    /* More room than is needed, so that a shape cannot be guessed from a length. */
    for (uint32_t i = 0; i < buffers.output_count; i++)
        if (output_operand(test, i)->dimensions.count) buffers.outputs[i].length += SPARE_BYTES;
    place_buffers(&buffers, OWN_MEMORY);
    run_once(trial, buffers);
}

void run_with_dynamic_inputs(const TestCase *test) {
    require_free_shapes(test);
    bool hides_any = false;
    for (uint32_t i = 0; i < test->graphs.items->inputs.count; i++)
        hides_any |= hides_input_shape(test, i, HIDDEN_INPUT_SHAPES);
    if (!hides_any) inapplicable();
    Trial trial = compiled_trial(test, HIDDEN_INPUT_SHAPES);
    run_once(trial, new_buffers(test, OWN_MEMORY));
}

static void compute_short(Trial trial, ANeuralNetworksExecution *execution, size_t manner) {
    ANeuralNetworksEvent *event = NULL;
    if (manner % 3 == 0) {
        EXPECT(OUTPUT_INSUFFICIENT_SIZE, Execution_compute, execution);
    } else if (manner % 3 == 1) {
        ANeuralNetworksBurst *burst = new_burst(trial);
        EXPECT(OUTPUT_INSUFFICIENT_SIZE, Execution_burstCompute, execution, burst);
    } else if (!EXPECT_ANY(CODE(NO_ERROR) | CODE(OUTPUT_INSUFFICIENT_SIZE), Execution_startCompute,
                           execution, &event)) {
        EXPECT(OUTPUT_INSUFFICIENT_SIZE, Event_wait, own_event(event));
    }
}

static bool may_be_short(const TestCase *test, uint32_t output) {
    return output_operand(test, output)->dimensions.count && !test->checks[output].isIgnored &&
           values_at(&test->expected, output).bytes > 1;
}

/* Each output in turn is a byte short. The library must tell its shape, and then recover. */
void run_with_insufficient_outputs(const TestCase *test) {
    require_free_shapes(test);
    Trial trial = compiled_trial(test, HIDDEN_OUTPUT_SHAPES);
    size_t tried = 0;
    for (uint32_t i = 0; i < test->graphs.items->outputs.count && tried < MOST_SHORT_OUTPUTS; i++) {
        if (!may_be_short(test, i)) continue;
        during("with output %u a byte short", i);
        Buffers buffers = plan_buffers(test);
        buffers.outputs[i].length--;
        place_buffers(&buffers, OWN_MEMORY);
        ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
        compute_short(trial, execution, strlen(test->name) + tried++);
        check_bounds(&buffers);
        check_reported_shape(test, execution, i, ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
    }
    if (!tried) inapplicable();
    during("with just enough room, after too little");
    run_once(trial, new_buffers(test, OWN_MEMORY));
}
