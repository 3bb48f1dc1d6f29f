/* The command line of the generated tests. */
#pragma once

#include "harness_results.h"

typedef struct Options {
    const char *filter, *junit, *json;
    bool runs_way[WAY_COUNT];
    long shard, shard_count; /* Shards count from 1. */
    int timeout_seconds;
    bool lists, stops_on_failure;
} Options;

/* Also fills in `settings`, and reads the known failures. */
Options parse_options(int argc, char **argv);
