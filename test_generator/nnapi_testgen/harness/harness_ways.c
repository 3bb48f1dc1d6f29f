/* The ways of running a case: the table of all, and those of compiling and of computing. */
#include "harness_run.h"

#include <sys/stat.h>
#include <unistd.h>

/* What a decoy may come to: it is valid, but the size of its results may differ. */
#define DECOY_RESULTS (CODE(NO_ERROR) | CODE(OUTPUT_INSUFFICIENT_SIZE))

enum { LARGE_BYTES = 16384, CASES_IN_A_CACHE = 16 };
static const uint64_t AMPLE_NANOSECONDS = 3600000000000;

static void run_plainly(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    run_once(trial, new_buffers(test, OWN_MEMORY));
}

static Buffers decoy_buffers(const TestCase *test, Placement placement) {
    Buffers buffers = new_buffers(test, placement);
    fill_buffers(&buffers, DECOY_INPUTS);
    return buffers;
}

static void run_asynchronously(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = new_buffers(test, OWN_MEMORY);
    ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
    MUST(Event_wait, start(execution));
    judge(execution, buffers);
}

static void run_after_other_inputs(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers first = decoy_buffers(test, OWN_MEMORY);
    compute_expecting(DECOY_RESULTS, bound_execution(trial, first));
    during("after other inputs");
    fill_buffers(&first, REAL_INPUTS);
    run_once(trial, first);
}

/* The decoy is in the middle, so that harm to an earlier execution shows, and to a later one. */
static void run_concurrently(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers early = new_buffers(test, OWN_MEMORY), late = new_buffers(test, OWN_MEMORY);
    ANeuralNetworksExecution *first = bound_execution(trial, early);
    ANeuralNetworksExecution *decoy = bound_execution(trial, decoy_buffers(test, OWN_MEMORY));
    ANeuralNetworksExecution *last = bound_execution(trial, late);
    ANeuralNetworksEvent *first_event = start(first), *decoy_event = NULL;
    bool has_decoy = !EXPECT_ANY(DECOY_RESULTS, Execution_startCompute, decoy, &decoy_event);
    if (has_decoy) own_event(decoy_event);
    ANeuralNetworksEvent *last_event = start(last);
    MUST(Event_wait, first_event);
    if (has_decoy) EXPECT_ANY(DECOY_RESULTS, Event_wait, decoy_event);
    MUST(Event_wait, last_event);
    judge(first, early);
    judge(last, late);
}

/* A burst may remember memories, so the second execution's comes after the first's is freed. */
static void run_in_a_burst(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    ANeuralNetworksBurst *burst = new_burst(trial);
    if (!test->expectsFailure) {
        size_t mark = mark_deferred();
        ANeuralNetworksExecution *decoy =
            bound_execution(trial, decoy_buffers(test, SHARED_MEMORY));
        EXPECT_ANY(DECOY_RESULTS, Execution_burstCompute, decoy, burst);
        release_since(mark);
    }
    Buffers buffers = new_buffers(test, strlen(test->name) % 2 ? SHARED_MEMORY : OWN_MEMORY);
    ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
    MUST(Execution_burstCompute, execution, burst);
    judge(execution, buffers);
}

static void run_fenced(const TestCase *test) {
    if (!has_fixed_outputs(test)) inapplicable();
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = new_buffers(test, OWN_MEMORY);
    ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
    MUST(Event_wait, start_after(execution, NULL));
    judge(execution, buffers);
}

static void run_reused(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = decoy_buffers(test, OWN_MEMORY);
    ANeuralNetworksExecution *execution = new_execution(trial);
    MUST(Execution_setReusable, execution, true);
    bind_buffers(trial, execution, buffers);
    compute_expecting(DECOY_RESULTS, execution);
    during("after other inputs");
    fill_buffers(&buffers, REAL_INPUTS);
    compute(execution);
    judge(execution, buffers);
}

static void finish_and_run(Trial trial) {
    MUST(Compilation_finish, trial.compilation);
    run_once(trial, new_buffers(trial.test, OWN_MEMORY));
}

static void run_preferring(const TestCase *test, int32_t preference) {
    Trial trial = open_trial(test, AS_WRITTEN);
    MUST(Compilation_setPreference, trial.compilation, preference);
    finish_and_run(trial);
}

static void run_for_low_power(const TestCase *test) {
    run_preferring(test, ANEURALNETWORKS_PREFER_LOW_POWER);
}

static void run_for_a_fast_answer(const TestCase *test) {
    run_preferring(test, ANEURALNETWORKS_PREFER_FAST_SINGLE_ANSWER);
}

static void run_for_sustained_speed(const TestCase *test) {
    run_preferring(test, ANEURALNETWORKS_PREFER_SUSTAINED_SPEED);
}

/* Cases share a folder, so that a cache which confuses models shows, but only so many of them. */
static const char *cache_folder_for(uint32_t serial) {
    size_t size = strlen(settings.cache_folder) + sizeof "/4294967295";
    char *folder = borrow(size, 1);
    snprintf(folder, size, "%s/%u", settings.cache_folder, serial / CASES_IN_A_CACHE);
    if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
        fail("cannot make %s: %s", folder, strerror(errno));
    return folder;
}

static void run_from_a_cache(const TestCase *test) {
    static uint32_t serial;
    uint32_t token[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN / 4] = {++serial, (uint32_t)getpid()};
    const char *folder = cache_folder_for(serial);
    for (int round = 0; round < 2; round++) {
        during(round ? "compiled again with the same token" : "compiled with a new token");
        size_t mark = mark_deferred();
        Trial trial = open_trial(test, AS_WRITTEN);
        MUST(Compilation_setCaching, trial.compilation, folder, (const uint8_t *)token);
        finish_and_run(trial);
        release_since(mark);
    }
}

static void check_durations(ANeuralNetworksExecution *execution, uint64_t elapsed) {
    uint64_t hardware = UINT64_MAX - 1, driver = UINT64_MAX - 1;
    MUST(Execution_getDuration, execution, ANEURALNETWORKS_DURATION_ON_HARDWARE, &hardware);
    MUST(Execution_getDuration, execution, ANEURALNETWORKS_DURATION_IN_DRIVER, &driver);
    uint64_t most = 2 * elapsed + 1000000; /* A device's clock may be coarse. */
    if ((hardware != UINT64_MAX && (hardware > most || hardware > driver)) ||
        (driver != UINT64_MAX && driver > most))
        fail("the call took %ju ns, of which it reports %ju in the driver and %ju on hardware",
             (uintmax_t)elapsed, (uintmax_t)driver, (uintmax_t)hardware);
}

static void run_timed(Trial trial) {
    static const int priorities[] = {ANEURALNETWORKS_PRIORITY_LOW, ANEURALNETWORKS_PRIORITY_MEDIUM,
                                     ANEURALNETWORKS_PRIORITY_HIGH};
    if (feature_level() >= 4) {
        int priority = priorities[strlen(trial.test->name) % COUNT_OF(priorities)];
        MUST(Compilation_setPriority, trial.compilation, priority);
        MUST(Compilation_setTimeout, trial.compilation, AMPLE_NANOSECONDS);
    }
    MUST(Compilation_finish, trial.compilation);
    Buffers buffers = new_buffers(trial.test, OWN_MEMORY);
    ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
    MUST(Execution_setMeasureTiming, execution, true);
    if (feature_level() >= 4) MUST(Execution_setTimeout, execution, AMPLE_NANOSECONDS);
    uint64_t started = nanoseconds_now();
    compute(execution);
    check_durations(execution, nanoseconds_now() - started);
    judge(execution, buffers);
}

static bool is_large(const TestCase *test) {
    Buffers buffers = plan_buffers(test);
    for (uint32_t i = 0; i < buffers.input_count + buffers.output_count; i++)
        if (buffers.inputs[i].length > LARGE_BYTES) return true;
    return false;
}

/* A large case runs on the first device only: the others may be slow references. */
static void run_on_each_device(const TestCase *test) {
    Trial trial = {test, AS_WRITTEN, supported_model(test, AS_WRITTEN)};
    Devices devices = devices_under_test();
    bool has_run = false;
    FOR_EACH (device, devices) {
        if (!device_supports(trial, *device) || (has_run && is_large(test))) continue;
        during("on %s", device_name(*device));
        run_timed(reopen_trial(trial, *device));
        has_run = true;
    }
    if (!has_run) skip("no one device supports all its operations");
}

static void follow_rule(const TestCase *test) {
    require_level(test->featureLevel);
    test->rule();
}

typedef enum Subject { VALID_CASES, ALL_CASES, RULES } Subject;

typedef struct Way {
    const char *name;
    void (*run)(const TestCase *test);
    int level;
    Subject subject;
} Way;

static const Way ways[] = {
    {"plain", run_plainly, 1, ALL_CASES},
    {"async", run_asynchronously, 1, ALL_CASES},
    {"burst", run_in_a_burst, 3, ALL_CASES},
    {"fenced", run_fenced, 4, ALL_CASES},
    {"reused", run_reused, 5},
    {"second_run", run_after_other_inputs, 1},
    {"concurrent", run_concurrently, 1},
    {"low_power", run_for_low_power, 1},
    {"fast_answer", run_for_a_fast_answer, 1},
    {"sustained_speed", run_for_sustained_speed, 1},
    {"cached", run_from_a_cache, 3},
    {"each_device", run_on_each_device, 3},
    {"shared_memory", run_in_shared_memory, 1},
    {"shared_constants", run_with_shared_constants, 1},
    {"padded", run_with_padding, 5},
    {"memory_domains", run_in_memory_domains, 4},
    {"dynamic_outputs", run_with_dynamic_outputs, 3},
    {"dynamic_inputs", run_with_dynamic_inputs, 3},
    {"insufficient_size", run_with_insufficient_outputs, 3},
    {"invalid_operands", try_invalid_operands, 1},
    {"invalid_graphs", try_invalid_graphs, 1},
    {"invalid_buffers", try_invalid_buffers, 1},
    {"rules", follow_rule, 1, RULES},
};
_Static_assert(COUNT_OF(ways) == WAY_COUNT, "WAY_COUNT counts the ways");

const char *way_name(int way) {
    return ways[way].name;
}

bool way_suits(int way, const TestCase *test) {
    if (test->rule) return ways[way].subject == RULES;
    /* Android's fences carry no result code, so a missed deadline cannot be told through one. */
    if (test->loopsForever && ways[way].run == run_fenced) return false;
    return ways[way].subject == ALL_CASES ||
           (ways[way].subject == VALID_CASES && !test->expectsFailure);
}

static const Way *current_way;

static void run_current_way(const void *test) {
    current_way->run(test);
}

static void check(const void *argument) {
    const TestCase *test = argument;
    require_level(current_way->level);
    if (test->expectsFailure) {
        expect_refusal(run_current_way, test);
        return;
    }
    Outcome outcome;
    attempt(run_current_way, test, &outcome);
    const char *name;
    if (outcome.function && (current_way == &ways[PLAIN_WAY] || test->rule) &&
        shows_unknown_operation(&outcome, &name))
        skip("the library refuses every %s", name);
    pass_on(&outcome);
}

void run_way(int way, const TestCase *test, Outcome *outcome) {
    current_way = &ways[way];
    attempt(check, test, outcome);
}
