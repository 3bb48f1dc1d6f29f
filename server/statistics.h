/* Counts of what the daemon has done since it started. Any thread may add to them. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { LATENCY_BUCKETS = 48 };

typedef struct nnd_statistics {
    atomic_uint_least64_t connections, refused_connections, refused_requests;
    atomic_uint_least64_t failed_executions, total_latency_ns;
    atomic_uint_least64_t latencies[LATENCY_BUCKETS];
} nnd_statistics;

/* The latency runs from the request's arrival to its result. */
void statistics_add_execution(nnd_statistics *statistics, uint64_t latency_ns, int result);
uint64_t statistics_executions(const nnd_statistics *statistics);
/* The upper bound of a bucket. The last one also takes all that is longer. */
double statistics_bucket_seconds(int bucket);
/* Interpolated within its bucket. */
double statistics_quantile_seconds(const nnd_statistics *statistics, double quantile);
