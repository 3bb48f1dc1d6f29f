#include "runtime/executor/ledger.h"

#include <stdbool.h>
#include <sys/param.h>

enum {
    MILLISECOND = 1000000,
    /* Savings carry a quiet machine over its odd interruption, which takes a few milliseconds. */
    MOST_CREDIT = 20 * MILLISECOND,
    CREDIT_AFTER_REST = MILLISECOND,
    SHORTEST_REST = 16 * MILLISECOND,
    LONGEST_REST = 1000 * MILLISECOND,
};

/* Tasks are about equal, so a thread that took far longer over each than another was off its core.
 */
uint64_t nn_worth_of_stints(const nn_stint *stints, size_t count) {
    const uint64_t most_ratio = 3, slack_ns = 50000;
    uint64_t best_pace = UINT64_MAX, worth = 0;
    for (size_t i = 0; i < count; i++)
        if (stints[i].tasks) best_pace = MIN(best_pace, stints[i].ns / stints[i].tasks);
    for (size_t i = 0; i < count; i++)
        if (stints[i].tasks)
            worth += MIN(stints[i].ns, stints[i].tasks * best_pace * most_ratio + slack_ns);
    return worth;
}

nn_ledger nn_new_ledger(void) {
    return (nn_ledger){.credit_ns = MOST_CREDIT / 2};
}

uint32_t nn_ledger_allows(const nn_ledger *ledger, uint32_t threads, uint64_t now_ns) {
    return now_ns < ledger->rest_ends_ns ? MIN(threads, ledger->threads_in_rest) : threads;
}

void nn_ledger_enter(nn_ledger *ledger, uint32_t threads, uint64_t worth_ns, uint64_t start_ns,
                     uint64_t end_ns) {
    /* Losses count twice: threads slow each other down, so the worth is on the high side. */
    int64_t saved = (int64_t)worth_ns - (int64_t)(end_ns - start_ns);
    ledger->credit_ns = MIN(MOST_CREDIT, ledger->credit_ns + (saved < 0 ? 2 * saved : saved));
    bool is_resting = end_ns < ledger->rest_ends_ns;
    if (ledger->credit_ns == MOST_CREDIT && !is_resting) ledger->rest_ns = 0;
    if (ledger->credit_ns >= 0) return;
    ledger->rest_ns = MIN(LONGEST_REST, MAX(SHORTEST_REST, 4 * ledger->rest_ns));
    ledger->rest_ends_ns = end_ns + ledger->rest_ns;
    ledger->threads_in_rest = threads * 3 / 4;
    ledger->credit_ns = CREDIT_AFTER_REST;
}
