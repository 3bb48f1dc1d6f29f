/* bandwidth BYTES THREADS prints how fast those threads read that much memory, in GB/s. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/model/control.h"

enum {
    LINE = 64,
    HUGE_PAGE = 2 << 20,
    MOST_THREADS = 256,
    MOST_STREAMS = 8,
    PASSES = 8,
    ATTEMPTS = 3
};

typedef struct share {
    const volatile char *bytes;
    size_t length, streams;
} share;

/* One load fetches a whole line. Some CPUs fetch faster from several places at once. */
static void *read_share(void *argument) {
    const share own = *(const share *)argument;
    size_t stream_length = own.length / own.streams / LINE * LINE;
    for (int pass = 0; pass < PASSES; pass++)
        for (size_t at = 0; at < stream_length; at += LINE)
            for (size_t stream = 0; stream < own.streams; stream++)
                (void)own.bytes[stream * stream_length + at];
    return NULL;
}

static double rate(const char *bytes, size_t length, size_t threads, size_t streams) {
    pthread_t readers[MOST_THREADS];
    share shares[MOST_THREADS];
    uint64_t start = nn_now_ns();
    for (size_t i = 0; i < threads; i++) {
        shares[i] = (share){bytes + length / threads * i, length / threads, streams};
        if (pthread_create(&readers[i], NULL, read_share, &shares[i])) abort();
    }
    for (size_t i = 0; i < threads; i++) pthread_join(readers[i], NULL);
    return (double)length * PASSES / (double)(nn_now_ns() - start);
}

int main(int count, char **arguments) {
    size_t length = count == 3 ? strtoull(arguments[1], NULL, 10) : 0;
    size_t threads = count == 3 ? strtoull(arguments[2], NULL, 10) : 0;
    void *bytes;
    if (!length || !threads || threads > MOST_THREADS ||
        posix_memalign(&bytes, HUGE_PAGE, length)) {
        fputs("usage: bandwidth BYTES THREADS\n", stderr);
        return 2;
    }
    madvise(bytes, length, MADV_HUGEPAGE);
    memset(bytes, 1, length);
    double best = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        for (size_t streams = 1; streams <= MOST_STREAMS; streams *= 2) {
            double found = rate(bytes, length, threads, streams);
            if (found > best) best = found;
        }
    printf("%.1f\n", best);
    free(bytes);
    return 0;
}
