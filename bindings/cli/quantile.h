#pragma once

#include <stddef.h>

/* Sorts the times and gives the one that `fraction` of them do not exceed. */
double cli_quantile(double *times, size_t count, double fraction);
