/* What the harness's own files share. The process that reports never calls the library. */
#pragma once

#include <stdio.h>

#include "harness.h"

/* Why a case failed. `code` is the library's result if one of its calls failed, and 0 otherwise. */
typedef struct Failure {
    int code;
    char text[1000];
} Failure;

/* Each fills in `failure` and returns false when things go wrong. */
__attribute__((format(printf, 2, 3))) bool fail(Failure *failure, const char *format, ...);
bool succeeded(Failure *failure, const char *function, int code);
#define CALL(failure, function, ...) succeeded(failure, #function, function(__VA_ARGS__))
/* For a function that is declared weak, because an older library lacks it. */
#define CALL_IF_PRESENT(failure, function, ...)                                                    \
    ((function) ? CALL(failure, function, __VA_ARGS__)                                             \
                : fail(failure, "the library lacks " #function))

/* Zeroed memory. Ends the process if there is none. */
void *allocate(size_t count, size_t size);

/* harness_values.c */

typedef enum Element {
    ELEMENT_FLOAT32,
    ELEMENT_FLOAT16,
    ELEMENT_BOOL8,
    ELEMENT_INT8,
    ELEMENT_UINT8,
    ELEMENT_INT16,
    ELEMENT_UINT16,
    ELEMENT_INT32,
    ELEMENT_INT64,
} Element;

/* One entry of a MixedTyped, whichever field it is in. */
typedef struct Values {
    Element element;
    const void *data;
    size_t count, bytes;
    const Indexes *dimensions; /* NULL if the spec leaves them open. */
} Values;

Values values_at(const MixedTyped *mixed, uint32_t index);
/* Makes every element wrong, so that one left unwritten cannot pass. */
void fill_with_wrong_values(void *buffer, Values expected);
bool check_values(Values expected, const void *actual, OutputCheck check, Failure *failure);
bool check_distribution(const TestCase *test, Values samples, Failure *failure);

/* harness_model.c */

typedef struct Models {
    ANeuralNetworksModel **models; /* One for each graph. */
    ANeuralNetworksMemory *memory;
    FILE *pool;
    bool main_was_refused; /* Describing the main graph is what failed. */
} Models;

/* The caller releases `models` whether or not this succeeds. */
bool build_models(const TestCase *test, Models *models, Failure *failure);
void release_models(const TestCase *test, Models *models);

/* harness_run.c */

/* `device_name` is NULL to let the library choose. */
bool run_case(const TestCase *test, const char *device_name, Failure *failure);

/* harness_report.c */

typedef enum Verdict { PASSED, FAILED, SKIPPED, VERDICT_COUNT } Verdict;

typedef struct Result {
    const Spec *spec;
    const TestCase *test;
    char *id; /* folder/name */
    Verdict verdict;
    char *cause; /* Of a failure. */
} Result;

void print_tap_result(size_t number, const Result *result);
void print_tap_text(const char *text);
void write_junit(FILE *file, const Result *results, size_t count, const size_t *totals);

/* harness_isolation.c */

/* Runs the cases in a child process, and in a new one after each crash or hang. Prints each result
 * as it comes. Returns false if the library crashed while shutting down. */
bool run_isolated(Result *results, size_t count, const char *device_name, int timeout_seconds);
