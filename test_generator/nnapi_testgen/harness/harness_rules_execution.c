/* NNAPI's rules for executions and bursts. */
#include "harness_rules.h"

#include <pthread.h>
#include <sys/mman.h>

enum { MANY_RUNS = 300, THREAD_COUNT = 4, RUNS_PER_THREAD = 16 };

static void execution_arguments_are_checked(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    Pool pool = new_pool(SUM_BYTES, PROT_READ | PROT_WRITE);
    ANeuralNetworksMemory *memory = pool.memory;
    ANeuralNetworksExecution *execution = new_execution(trial), *made;
    ANeuralNetworksEvent *event;
    EXPECT(UNEXPECTED_NULL, Execution_create, NULL, &made);
    EXPECT(UNEXPECTED_NULL, Execution_create, trial.compilation, NULL);
    EXPECT(UNEXPECTED_NULL, Execution_setInput, NULL, 0, NULL, pool.bytes, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Execution_setInput, execution, 0, NULL, NULL, SUM_BYTES);
    EXPECT(BAD_DATA, Execution_setInput, execution, -1, NULL, pool.bytes, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Execution_setOutput, NULL, 0, NULL, pool.bytes, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Execution_setOutput, execution, 0, NULL, NULL, SUM_BYTES);
    EXPECT(BAD_DATA, Execution_setOutput, execution, -1, NULL, pool.bytes, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Execution_setInputFromMemory, NULL, 0, NULL, memory, 0, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Execution_setInputFromMemory, execution, 0, NULL, NULL, 0, SUM_BYTES);
    EXPECT(BAD_DATA, Execution_setInputFromMemory, execution, -1, NULL, memory, 0, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Execution_setOutputFromMemory, NULL, 0, NULL, memory, 0, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Execution_setOutputFromMemory, execution, 0, NULL, NULL, 0, SUM_BYTES);
    EXPECT(BAD_DATA, Execution_setOutputFromMemory, execution, -1, NULL, memory, 0, SUM_BYTES);
    execution = bound_execution(trial, new_buffers(&sum, OWN_MEMORY));
    EXPECT(UNEXPECTED_NULL, Execution_startCompute, NULL, &event);
    EXPECT(UNEXPECTED_NULL, Execution_startCompute, execution, NULL);
    EXPECT(UNEXPECTED_NULL, Event_wait, NULL);
    if (feature_level() < 3) return;
    EXPECT(UNEXPECTED_NULL, Execution_compute, NULL);
    EXPECT(UNEXPECTED_NULL, Execution_setMeasureTiming, NULL, true);
    if (feature_level() < 4) return;
    EXPECT(UNEXPECTED_NULL, Execution_setTimeout, NULL, 1);
    EXPECT(UNEXPECTED_NULL, Execution_setLoopTimeout, NULL, 1);
    if (feature_level() < 5) return;
    EXPECT(UNEXPECTED_NULL, Execution_setReusable, NULL, true);
    EXPECT(UNEXPECTED_NULL, Execution_enableInputAndOutputPadding, NULL, true);
}

static void refuse_type(Trial trial, Pool pool, ANeuralNetworksOperandType type, size_t length,
                        const char *flaw) {
    during("with %s than the model's", flaw);
    ANeuralNetworksExecution *execution = new_execution(trial);
    EXPECT(BAD_DATA, Execution_setInput, execution, 0, &type, pool.bytes, length);
    EXPECT(BAD_DATA, Execution_setOutput, execution, 0, &type, pool.bytes, length);
    EXPECT(BAD_DATA, Execution_setInputFromMemory, execution, 0, &type, pool.memory, 0, length);
    EXPECT(BAD_DATA, Execution_setOutputFromMemory, execution, 0, &type, pool.memory, 0, length);
}

static void types_must_match_the_model(void) {
    typedef ANeuralNetworksOperandType Type;
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    size_t twice = 2 * (size_t)SUM_BYTES;
    Pool pool = new_pool(twice, PROT_READ | PROT_WRITE);
    int32_t fp32 = sum_vector.type;
    refuse_type(trial, pool, (Type){ANEURALNETWORKS_TENSOR_INT32, 1, sum_vector.dimensions},
                SUM_BYTES, "another type");
    refuse_type(trial, pool, (Type){fp32, 2, (uint32_t[]){SUM_LENGTH, 1}}, SUM_BYTES,
                "another rank");
    refuse_type(trial, pool, (Type){fp32, 1, (uint32_t[]){2 * SUM_LENGTH}}, twice, "another size");
    during("with the model's own type");
    Buffers buffers = new_buffers(&sum, OWN_MEMORY);
    ANeuralNetworksExecution *execution = new_execution(trial);
    MUST(Execution_setOutput, execution, 0, &sum_vector, buffers.outputs[0].bytes, SUM_BYTES);
    MUST(Execution_setInput, execution, 1, &sum_vector, buffers.inputs[1].bytes, SUM_BYTES);
    MUST(Execution_setInput, execution, 0, &sum_vector, buffers.inputs[0].bytes, SUM_BYTES);
    compute(execution);
    judge(execution, buffers);
}

static void each_execution_has_its_own_shapes(void) {
    static const uint32_t lengths[] = {3, 70001, 1, 64, 3};
    Trial trial = compiled_trial(new_sum(1, 0, 0, false), AS_WRITTEN);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        during("with %u elements", lengths[i]);
        trial.test = new_sum(lengths[i], 0, (int)i, false);
        run_once(trial, new_buffers(trial.test, OWN_MEMORY));
    }
    during("with no dimensions for an input that the model leaves open");
    float values[SUM_LENGTH] = {0};
    ANeuralNetworksExecution *execution = new_execution(trial);
    EXPECT(BAD_DATA, Execution_setInput, execution, 0, NULL, values, sizeof values);
}

static void refuse_changes(ANeuralNetworksExecution *execution, Buffers buffers) {
    ANeuralNetworksMemory *memory = buffers.memory;
    Buffer in = buffers.inputs[0], out = buffers.outputs[0];
    EXPECT(BAD_STATE, Execution_setInput, execution, 0, NULL, in.bytes, SUM_BYTES);
    EXPECT(BAD_STATE, Execution_setOutput, execution, 0, NULL, out.bytes, SUM_BYTES);
    EXPECT(BAD_STATE, Execution_setInputFromMemory, execution, 0, NULL, memory, in.offset,
           SUM_BYTES);
    EXPECT(BAD_STATE, Execution_setOutputFromMemory, execution, 0, NULL, memory, out.offset,
           SUM_BYTES);
    if (feature_level() >= 5)
        EXPECT(BAD_STATE, Execution_enableInputAndOutputPadding, execution, true);
}

static void refuse_settings(ANeuralNetworksExecution *execution) {
    EXPECT(BAD_STATE, Execution_setMeasureTiming, execution, true);
    if (feature_level() < 4) return;
    EXPECT(BAD_STATE, Execution_setTimeout, execution, 1);
    EXPECT(BAD_STATE, Execution_setLoopTimeout, execution, 1);
    if (feature_level() >= 5) EXPECT(BAD_STATE, Execution_setReusable, execution, true);
}

static Trial compiled_on_one_device(void) {
    Trial trial = open_on_one_device(&sum);
    MUST(Compilation_finish, trial.compilation);
    return trial;
}

static void inputs_and_outputs_are_set_once(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    Buffers buffers = new_buffers(&sum, SHARED_MEMORY);
    refuse_changes(bound_execution(trial, buffers), buffers);
}

typedef enum Manner { SYNCHRONOUS, ASYNCHRONOUS, IN_A_BURST, FENCED } Manner;
static const char *const manner_names[] = {"compute", "startCompute", "burstCompute",
                                           "startComputeWithDependencies"};

static int manner_count(void) {
    return feature_level() >= 4 ? FENCED + 1 : FENCED;
}

static void compute_in(Manner manner, ANeuralNetworksExecution *execution,
                       ANeuralNetworksBurst *burst) {
    switch (manner) {
    case SYNCHRONOUS: MUST(Execution_compute, execution); break;
    case ASYNCHRONOUS: MUST(Event_wait, start(execution)); break;
    case IN_A_BURST: MUST(Execution_burstCompute, execution, burst); break;
    case FENCED: MUST(Event_wait, start_after(execution, NULL)); break;
    }
}

static void an_execution_computes_once(void) {
    Trial trial = compiled_on_one_device();
    ANeuralNetworksBurst *burst = new_burst(trial);
    for (int manner = 0; manner < manner_count(); manner++) {
        during("after %s", manner_names[manner]);
        Buffers buffers = new_buffers(&sum, SHARED_MEMORY);
        ANeuralNetworksExecution *execution = new_execution(trial);
        ANeuralNetworksEvent *event;
        if (feature_level() >= 5 && manner % 2) MUST(Execution_setReusable, execution, false);
        bind_buffers(trial, execution, buffers);
        compute_in(manner, execution, burst);
        EXPECT(BAD_STATE, Execution_compute, execution);
        EXPECT(BAD_STATE, Execution_startCompute, execution, &event);
        EXPECT(BAD_STATE, Execution_burstCompute, execution, burst);
        if (feature_level() >= 4)
            EXPECT(BAD_STATE, Execution_startComputeWithDependencies, execution, NULL, 0, 0,
                   &event);
        refuse_changes(execution, buffers);
        refuse_settings(execution);
        judge(execution, buffers);
    }
}

/* Gives the buffers, which keep their place, the values of another sum. */
static void refill(Buffers *buffers, int seed) {
    buffers->test = new_sum(SUM_LENGTH, SUM_LENGTH, seed, false);
    for (uint32_t i = 0; i < buffers->input_count; i++)
        buffers->inputs[i].values = values_at(&buffers->test->inputs, i);
    buffers->outputs[0].values = values_at(&buffers->test->expected, 0);
    fill_buffers(buffers, REAL_INPUTS);
}

static void a_reusable_execution_computes_in_any_manner(void) {
    Trial trial = compiled_on_one_device();
    ANeuralNetworksBurst *burst = new_burst(trial);
    for (Placement placement = OWN_MEMORY; placement <= SHARED_MEMORY; placement++) {
        Buffers buffers = new_buffers(&sum, placement);
        ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
        MUST(Execution_setReusable, execution, true);
        for (int run = 0; run < MANY_RUNS / 2; run++) {
            Manner manner = run / 2 % manner_count();
            during("in run %d, by %s", run, manner_names[manner]);
            size_t mark = mark_deferred();
            refill(&buffers, run);
            compute_in(manner, execution, burst);
            judge(execution, buffers);
            release_since(mark);
        }
        refuse_settings(execution);
    }
}

static void a_compilation_serves_many_executions(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    ANeuralNetworksBurst *burst = feature_level() >= 3 ? new_burst(trial) : NULL;
    Buffers buffers = new_buffers(&sum, SHARED_MEMORY);
    for (int run = 0; run < 3 * MANY_RUNS; run++) {
        Manner manner = burst ? run / MANY_RUNS : ASYNCHRONOUS;
        during("in run %d, by %s", run, manner_names[manner]);
        size_t mark = mark_deferred();
        refill(&buffers, run);
        ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
        compute_in(manner, execution, burst);
        judge(execution, buffers);
        release_since(mark);
    }
}

typedef struct Job {
    pthread_t thread;
    Buffers buffers[RUNS_PER_THREAD];
    ANeuralNetworksExecution *executions[RUNS_PER_THREAD];
    int code;
} Job;

static void *work(void *argument) {
    Job *job = argument;
    for (int i = 0; i < RUNS_PER_THREAD && !job->code; i++)
        job->code = ANeuralNetworksExecution_compute(job->executions[i]);
    return NULL;
}

static void threads_may_share_a_compilation(void) {
    enum { LENGTH = 5003 };
    Trial trial = compiled_trial(new_sum(LENGTH, LENGTH, 0, false), AS_WRITTEN);
    Job *jobs = borrow(THREAD_COUNT, sizeof *jobs);
    for (int i = 0; i < THREAD_COUNT * RUNS_PER_THREAD; i++) {
        Job *job = &jobs[i % THREAD_COUNT];
        int run = i / THREAD_COUNT;
        job->buffers[run] = new_buffers(new_sum(LENGTH, LENGTH, i, false), OWN_MEMORY);
        job->executions[run] = bound_execution(trial, job->buffers[run]);
    }
    int started = 0;
    while (started < THREAD_COUNT &&
           !pthread_create(&jobs[started].thread, NULL, work, &jobs[started]))
        started++;
    for (int i = 0; i < started; i++) pthread_join(jobs[i].thread, NULL);
    if (started < THREAD_COUNT) skip("cannot start a thread");
    for (Job *job = jobs; job < jobs + THREAD_COUNT; job++) {
        expect_code(CODE(NO_ERROR), "ANeuralNetworksExecution_compute", NULL, job->code);
        for (int i = 0; i < RUNS_PER_THREAD; i++) judge(job->executions[i], job->buffers[i]);
    }
}

static void results_wait_for_completion(void) {
    Trial trial = compiled_on_one_device();
    ANeuralNetworksExecution *execution = bound_execution(trial, new_buffers(&sum, OWN_MEMORY));
    uint32_t answer;
    uint64_t duration = 0;
    int32_t in_driver = ANEURALNETWORKS_DURATION_IN_DRIVER;
    EXPECT(BAD_STATE, Execution_getOutputOperandRank, execution, 0, &answer);
    EXPECT(BAD_STATE, Execution_getOutputOperandDimensions, execution, 0, &answer);
    EXPECT(BAD_STATE, Execution_getDuration, execution, in_driver, &duration);
    compute(execution);
    EXPECT(UNEXPECTED_NULL, Execution_getOutputOperandRank, NULL, 0, &answer);
    EXPECT(UNEXPECTED_NULL, Execution_getOutputOperandRank, execution, 0, NULL);
    EXPECT(BAD_DATA, Execution_getOutputOperandRank, execution, 1, &answer);
    EXPECT(BAD_DATA, Execution_getOutputOperandRank, execution, -1, &answer);
    EXPECT(UNEXPECTED_NULL, Execution_getOutputOperandDimensions, NULL, 0, &answer);
    EXPECT(UNEXPECTED_NULL, Execution_getOutputOperandDimensions, execution, 0, NULL);
    EXPECT(BAD_DATA, Execution_getOutputOperandDimensions, execution, 1, &answer);
    EXPECT(BAD_DATA, Execution_getOutputOperandDimensions, execution, -1, &answer);
    EXPECT(UNEXPECTED_NULL, Execution_getDuration, NULL, in_driver, &duration);
    EXPECT(UNEXPECTED_NULL, Execution_getDuration, execution, in_driver, NULL);
    EXPECT(BAD_DATA, Execution_getDuration, execution, -1, &duration);
    int codes = feature_level() >= 4 ? 4 : 2;
    for (int32_t code = 0; code < codes; code++) {
        MUST(Execution_getDuration, execution, code, &duration);
        if (duration != UINT64_MAX)
            fail("duration %d was not measured, but is %ju and not UINT64_MAX", code,
                 (uintmax_t)duration);
    }
}

static void timing_needs_one_named_device(void) {
    Trial trial = {&sum, AS_WRITTEN, supported_model(&sum, AS_WRITTEN)};
    MUST(Compilation_create, trial.model, &trial.compilation);
    OWN(Compilation, trial.compilation);
    if (feature_level() >= 4) EXPECT(BAD_DATA, Compilation_setTimeout, trial.compilation, 1);
    MUST(Compilation_finish, trial.compilation);
    ANeuralNetworksExecution *execution = new_execution(trial);
    EXPECT(BAD_DATA, Execution_setMeasureTiming, execution, true);
    if (feature_level() >= 4) EXPECT(BAD_DATA, Execution_setTimeout, execution, 1);
}

/* A device need not abort work that is late, but it may not pass off unfinished work as done. */
static void a_deadline_is_met_or_reported(void) {
    Trial trial = open_on_one_device(&sum);
    MUST(Compilation_setTimeout, trial.compilation, 1);
    if (!EXPECT_ANY(CODE(NO_ERROR) | MISSED_DEADLINE, Compilation_finish, trial.compilation))
        run_once(trial, new_buffers(&sum, OWN_MEMORY));
    trial = open_on_one_device(&sum);
    MUST(Compilation_setTimeout, trial.compilation, 0);
    MUST(Compilation_finish, trial.compilation);
    static const uint64_t limits[] = {1, 0, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        during("with a timeout of %ju ns", (uintmax_t)limits[i]);
        Buffers buffers = new_buffers(&sum, OWN_MEMORY);
        ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
        MUST(Execution_setTimeout, execution, limits[i]);
        MUST(Execution_setLoopTimeout, execution, UINT64_MAX);
        Codes allowed = CODE(NO_ERROR) | (limits[i] == 1 ? MISSED_DEADLINE : 0);
        if (!EXPECT_ANY(allowed, Execution_compute, execution)) judge(execution, buffers);
    }
}

static void loop_timeouts_are_stated(void) {
    uint64_t usual = ANeuralNetworks_getDefaultLoopTimeout();
    uint64_t most = ANeuralNetworks_getMaximumLoopTimeout();
    if (!usual || usual > most)
        fail("the default is %ju ns and the maximum %ju", (uintmax_t)usual, (uintmax_t)most);
}

static void a_burst_serves_its_own_compilation(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN), other = compiled_trial(&sum, AS_WRITTEN);
    ANeuralNetworksBurst *burst = new_burst(trial), *foreign_burst = new_burst(other), *made;
    ANeuralNetworksExecution *execution = bound_execution(trial, new_buffers(&sum, OWN_MEMORY));
    EXPECT(UNEXPECTED_NULL, Burst_create, NULL, &made);
    EXPECT(UNEXPECTED_NULL, Burst_create, trial.compilation, NULL);
    EXPECT(UNEXPECTED_NULL, Execution_burstCompute, NULL, burst);
    EXPECT(UNEXPECTED_NULL, Execution_burstCompute, execution, NULL);
    EXPECT(BAD_DATA, Execution_burstCompute, execution, foreign_burst);
    during("with nothing set");
    execution = new_execution(trial);
    EXPECT(BAD_DATA, Execution_burstCompute, execution, burst);
}

static void padding_only_allows_more(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    float values[2 * SUM_LENGTH] = {0};
    ANeuralNetworksExecution *execution = new_execution(trial);
    MUST(Execution_enableInputAndOutputPadding, execution, true);
    EXPECT(BAD_DATA, Execution_setInput, execution, 0, NULL, values, SUM_BYTES - 1);
    EXPECT(BAD_DATA, Execution_setOutput, execution, 0, NULL, values, SUM_BYTES - 1);
    during("with padding disabled");
    execution = new_execution(trial);
    MUST(Execution_enableInputAndOutputPadding, execution, false);
    EXPECT(BAD_DATA, Execution_setInput, execution, 0, NULL, values, sizeof values);
}

static const TestCase rules[] = {
    RULE(execution_arguments_are_checked, 1),
    RULE(types_must_match_the_model, 2),
    RULE(each_execution_has_its_own_shapes, 3),
    RULE(inputs_and_outputs_are_set_once, 4),
    RULE(an_execution_computes_once, 3),
    RULE(a_reusable_execution_computes_in_any_manner, 5),
    RULE(a_compilation_serves_many_executions, 1),
    RULE(threads_may_share_a_compilation, 3),
    RULE(results_wait_for_completion, 3),
    RULE(timing_needs_one_named_device, 3),
    RULE(a_deadline_is_met_or_reported, 4),
    RULE(loop_timeouts_are_stated, 4),
    RULE(a_burst_serves_its_own_compilation, 3),
    RULE(padding_only_allows_more, 5),
};
REGISTER_RULES("executions", rules)
