#include "bindings/cli/quantile.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double cli_quantile(double *times, size_t count, double fraction) {
    qsort(times, count, sizeof *times, ascending);
    double place = fraction * (double)(count - 1), below = times[(size_t)floor(place)];
    return below + (times[(size_t)ceil(place)] - below) * (place - floor(place));
}
