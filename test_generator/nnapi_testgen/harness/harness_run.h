/* The steps from a model to judged results, of which every way of running is made. What they create
 * lasts until the running check ends. */
#pragma once

#include "harness_buffers.h"
#include "harness_model.h"

/* A case's compilation, finished or not. */
typedef struct Trial {
    const TestCase *test;
    Form form;
    ANeuralNetworksModel *model;
    ANeuralNetworksCompilation *compilation;
} Trial;

/* For the devices under test. The caller may set more before it finishes the compilation. */
Trial open_trial(const TestCase *test, Form form);
Trial compiled_trial(const TestCase *test, Form form);
/* Another unfinished compilation of the same model. A `device` of NULL is those under test. */
Trial reopen_trial(Trial trial, Device device);
bool device_supports(Trial trial, Device device);

ANeuralNetworksExecution *new_execution(Trial trial);
void bind_input(Trial trial, ANeuralNetworksExecution *execution, Buffers buffers, uint32_t index);
void bind_output(ANeuralNetworksExecution *execution, Buffers buffers, uint32_t index);
void bind_buffers(Trial trial, ANeuralNetworksExecution *execution, Buffers buffers);
ANeuralNetworksExecution *bound_execution(Trial trial, Buffers buffers);

ANeuralNetworksBurst *new_burst(Trial trial);
/* Waits for the event and frees it when the check ends. */
ANeuralNetworksEvent *own_event(ANeuralNetworksEvent *event);
ANeuralNetworksEvent *start(ANeuralNetworksExecution *execution);
ANeuralNetworksEvent *start_after(ANeuralNetworksExecution *execution,
                                  const ANeuralNetworksEvent *dependency);
/* In the plainest way that the library has. Fails unless the result is among those allowed. */
void compute_expecting(Codes allowed, ANeuralNetworksExecution *execution);
void compute(ANeuralNetworksExecution *execution);

/* `code` is what the library must return as it reports the shape. */
void check_reported_shape(const TestCase *test, ANeuralNetworksExecution *execution,
                          uint32_t output, int code);
/* Judges a completed execution: guards, inputs, shapes and values. */
void judge(ANeuralNetworksExecution *execution, Buffers buffers);
/* Executes in the plainest way, and judges. */
void run_once(Trial trial, Buffers buffers);

/* Whether the model gives every output a size, which fences and memory domains need. */
bool has_fixed_outputs(const TestCase *test);
/* Passes if the check ends in a refusal that NNAPI allows for an invalid model or input. */
void expect_refusal(void (*check)(const void *), const TestCase *test);

/* The ways that are not in harness_ways.c. */
void run_with_dynamic_outputs(const TestCase *test);
void run_with_dynamic_inputs(const TestCase *test);
void run_with_insufficient_outputs(const TestCase *test);
void run_in_shared_memory(const TestCase *test);
void run_with_shared_constants(const TestCase *test);
void run_with_padding(const TestCase *test);
void run_in_memory_domains(const TestCase *test);
void try_invalid_operands(const TestCase *test);
void try_invalid_graphs(const TestCase *test);
void try_invalid_buffers(const TestCase *test);

/* A finished description's memory for one role. */
ANeuralNetworksMemory *new_opaque_memory(Trial trial, bool is_output, uint32_t index);
