#include "server/statistics.h"

#include <math.h>

/* Two buckets to each doubling, from 10 microseconds to two minutes. */
static const double FIRST_BOUND_SECONDS = 1e-5;

double statistics_bucket_seconds(int bucket) {
    return FIRST_BOUND_SECONDS * exp2(bucket / 2.0);
}

void statistics_add_execution(nnd_statistics *self, uint64_t latency_ns, int result) {
    double bucket = ceil(2 * log2((double)latency_ns * 1e-9 / FIRST_BOUND_SECONDS));
    self->latencies[(int)fmin(fmax(bucket, 0), LATENCY_BUCKETS - 1)]++;
    self->total_latency_ns += latency_ns;
    if (result) self->failed_executions++;
}

uint64_t statistics_executions(const nnd_statistics *self) {
    uint64_t count = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++) count += self->latencies[bucket];
    return count;
}

double statistics_quantile_seconds(const nnd_statistics *self, double quantile) {
    double remaining = quantile * (double)statistics_executions(self), low = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
        double count = (double)self->latencies[bucket], high = statistics_bucket_seconds(bucket);
        if (count > 0 && remaining <= count) return low + (high - low) * remaining / count;
        remaining -= count;
        low = high;
    }
    return 0;
}
