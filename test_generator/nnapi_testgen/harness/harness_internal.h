/* What all the harness's own files share. The process that reports never calls the library. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "harness.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FOR_EACH(item, list)                                                                       \
    for (__typeof__(&*(list).items) item = (list).items;                                           \
         item && item != (list).items + (list).count; item++)

/* Both end the process if there is no memory. What `allocate` gives is zeroed. */
void *allocate(size_t count, size_t size);
void *resize(void *memory, size_t count, size_t size);

static inline char *copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(allocate(size, 1), text, size);
}

static inline uint64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

typedef enum Verdict { NOT_RUN, PASSED, FAILED, SKIPPED, KNOWN_FAILURE, VERDICT_COUNT } Verdict;

/* A stretch of an output around its first wrong value. */
enum { MISMATCH_LENGTH = 16 };
typedef struct Mismatch {
    uint32_t output, count;
    size_t start;
    int digits;
    long double expected[MISMATCH_LENGTH], actual[MISMATCH_LENGTH];
    bool is_wrong[MISMATCH_LENGTH];
} Mismatch;

/* How one way of running one case ended. */
typedef struct Outcome {
    Verdict verdict;
    const char *function; /* Of the library, if one gave the wrong `code`. */
    int code;
    char text[1000];
    Mismatch mismatch;
} Outcome;

/* What the checks need of the command line. */
typedef struct Settings {
    const char *device_name; /* NULL lets the library choose. */
    const char *cache_folder;
} Settings;
extern Settings settings;

/* In the order of their names, with the API's rules last. */
const Spec *registered_specs(void);

/* Ways are numbered in the order in which they run. The others presume that the first passes. */
enum { PLAIN_WAY = 0, WAY_COUNT = 23, RULES_WAY = WAY_COUNT - 1 };
const char *way_name(int way);
bool way_suits(int way, const TestCase *test);
void run_way(int way, const TestCase *test, Outcome *outcome);

/* A rule that ends as skipped, with the library's feature level and devices for its reason. */
extern const TestCase library_description;
