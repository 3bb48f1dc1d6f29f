/* Keeps account of what sharing tasks among threads has saved and cost. When it stops paying, as
 * beside busy processes, some threads rest, for longer each time. One thread at a time uses it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* One thread's part in a job. */
typedef struct nn_stint {
    size_t tasks;
    uint64_t ns;
} nn_stint;

/* About how long one undisturbed thread would have taken over them all. */
uint64_t nn_worth_of_stints(const nn_stint *stints, size_t count);

typedef struct nn_ledger {
    int64_t credit_ns;
    uint64_t rest_ns, rest_ends_ns;
    uint32_t threads_in_rest;
} nn_ledger;

nn_ledger nn_new_ledger(void);

/* How many of `threads` a job may have at this time. */
uint32_t nn_ledger_allows(const nn_ledger *ledger, uint32_t threads, uint64_t now_ns);

/* Enters a job that was allowed `threads`. */
void nn_ledger_enter(nn_ledger *ledger, uint32_t threads, uint64_t worth_ns, uint64_t start_ns,
                     uint64_t end_ns);
