/* The order in which the scheduler runs work. Every job here ends only when the test says so. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

#include "server/protocol/message.h"
#include "server/scheduler.h"

typedef struct test_job {
    nnd_job job;
    bool is_one_long_operation;
    atomic_bool may_end, ended;
    atomic_uint operations;
    unsigned turn; /* 1 for the first job to start. */
} test_job;

static nnd_scheduler *scheduler;
static nnd_flow flows[3];
static atomic_uint turns, all_operations;

#define AWAIT(condition)                                                                           \
    for (int polls = 0; !(condition); usleep(200))                                                 \
        if (++polls == 100000) fail_msg("never true: %s", #condition)

static void run(nnd_job *job) {
    test_job *self = (test_job *)job;
    self->turn = ++turns;
    while (!nn_control_stopped(&job->control) && (!self->operations++ || !self->may_end)) {
        all_operations++;
        usleep(200);
        if (!self->is_one_long_operation) job->control.between_operations(&job->control);
    }
}

static void dispose(nnd_job *job) {
    ((test_job *)job)->ended = true;
}

static void submit(test_job *self, nnd_flow *flow) {
    self->job.flow = flow;
    self->job.run = run;
    self->job.dispose = dispose;
    scheduler_submit(scheduler, &self->job);
}

static void end(test_job *self) {
    self->may_end = true;
    AWAIT(self->ended);
}

static void begin(uint32_t first, uint32_t second, uint32_t third) {
    flow_init(&flows[0], first, NULL);
    flow_init(&flows[1], second, NULL);
    flow_init(&flows[2], third, NULL);
    turns = 0;
    scheduler = scheduler_create(1);
}

static void urgent_work_displaces_other_work_between_operations(void **state) {
    (void)state;
    begin(NN_PRIORITY_LOW, NN_PRIORITY_HIGH, 0);
    test_job low = {0}, high = {0};
    submit(&low, &flows[0]);
    AWAIT(low.operations);
    submit(&high, &flows[1]);
    AWAIT(high.operations && scheduler_describe(scheduler).waiting == 1);
    end(&high);
    unsigned before = low.operations;
    AWAIT(low.operations > before);
    end(&low);
    scheduler_destroy(scheduler);
}

static void nobody_waits_for_anothers_long_operation(void **state) {
    (void)state;
    begin(NN_PRIORITY_MEDIUM, NN_PRIORITY_MEDIUM, NN_PRIORITY_LOW);
    test_job hog = {.is_one_long_operation = true}, equal = {0}, starved = {0};
    submit(&hog, &flows[0]);
    AWAIT(hog.operations);
    submit(&equal, &flows[1]);
    submit(&starved, &flows[2]);
    end(&starved);
    end(&equal);
    end(&hog);
    scheduler_destroy(scheduler);
}

static void waiting_work_starts_by_priority(void **state) {
    (void)state;
    /* A stall of the machine would count as starvation, which comes before priority. */
    for (bool stalled = true; stalled;) {
        uint64_t start_ns = nn_now_ns();
        begin(NN_PRIORITY_HIGH, NN_PRIORITY_LOW, NN_PRIORITY_MEDIUM);
        test_job jobs[3] = {{0}, {.may_end = true}, {.may_end = true}};
        for (int i = 0; i < 3; i++) submit(&jobs[i], &flows[i]);
        for (int i = 0; i < 3; i++) end(&jobs[i]);
        stalled = nn_now_ns() - start_ns > 200000000;
        assert_true(stalled || jobs[2].turn < jobs[1].turn);
        scheduler_destroy(scheduler);
    }
}

static void a_long_queue_earns_no_more_turns(void **state) {
    (void)state;
    begin(NN_PRIORITY_MEDIUM, NN_PRIORITY_MEDIUM, 0);
    test_job many[50] = {0}, one = {0};
    for (size_t i = 0; i < NN_COUNT(many); i++) submit(&many[i], &flows[0]);
    AWAIT(many[0].operations);
    submit(&one, &flows[1]);
    for (int round = 0; round < 3; round++) {
        unsigned first = many[0].operations, second = one.operations;
        AWAIT(many[0].operations > first + 20 && one.operations > second + 20);
    }
    assert_int_equal(turns, 2);
    for (size_t i = NN_COUNT(many); i--;) many[i].job.control.cancelled = true;
    for (size_t i = 0; i < NN_COUNT(many); i++) AWAIT(many[i].ended);
    end(&one);
    scheduler_destroy(scheduler);
}

/* Work that goes on for ever, in one group of 16 flows and one of a single flow. */
static void more_flows_earn_a_group_no_more_time(void **state) {
    (void)state;
    enum { CROWD = 16, OPERATIONS = 2000 };
    begin(NN_PRIORITY_MEDIUM, NN_PRIORITY_MEDIUM, 0);
    nnd_flow members[CROWD + 1];
    test_job jobs[CROWD + 1] = {0};
    for (int i = 0; i <= CROWD; i++) {
        flow_init(&members[i], NN_PRIORITY_MEDIUM, &flows[i == CROWD]);
        submit(&jobs[i], &members[i]);
    }
    for (int i = 0; i <= CROWD; i++) AWAIT(jobs[i].operations);
    unsigned start = all_operations, alone = jobs[CROWD].operations;
    AWAIT(all_operations - start > OPERATIONS);
    assert_true(4 * (jobs[CROWD].operations - alone) > OPERATIONS);
    for (int i = 0; i <= CROWD; i++) jobs[i].job.control.cancelled = true;
    for (int i = 0; i <= CROWD; i++) AWAIT(jobs[i].ended);
    scheduler_destroy(scheduler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urgent_work_displaces_other_work_between_operations),
        cmocka_unit_test(nobody_waits_for_anothers_long_operation),
        cmocka_unit_test(waiting_work_starts_by_priority),
        cmocka_unit_test(a_long_queue_earns_no_more_turns),
        cmocka_unit_test(more_flows_earn_a_group_no_more_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
