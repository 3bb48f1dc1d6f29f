/* The reporting process: it has a worker run each way of each case, and writes what came of it. */
#pragma once

#include "harness_internal.h"

typedef struct WayResult {
    Verdict verdict;
    char *cause; /* Of a failure or a skip. */
    Mismatch *mismatch;
} WayResult;

typedef struct Result {
    const Spec *spec;
    const TestCase *test;
    char *id; /* folder/name */
    Verdict verdict;
    const char *skip_reason;
    bool was_known_to_fail; /* Though it now passes. */
    double seconds;
    WayResult ways[WAY_COUNT];
} Result;

/* Says what is wrong with the command line or a file that it names, and ends the process. */
_Noreturn void refuse(const char *subject, const char *cause);

/* harness_isolation.c */

/* In a child process, and in a new one after each crash or hang. Returns false after a hang. */
bool run_isolated(int way, const TestCase *test, int timeout_seconds, Outcome *outcome);
/* Returns false, with the cause, if the library crashes as it shuts down. */
bool stop_worker(int timeout_seconds, Outcome *outcome);

/* harness_known_failures.c */

void read_known_failures(const char *path);
bool is_known_failure(const Result *result, int way);

/* harness_report.c */

void print_tap_text(const char *text);
void print_tap_result(size_t number, const Result *result);
void print_tap_summary(const Result *results, size_t count);
void write_junit(FILE *file, const Result *results, size_t count);
void write_json_line(FILE *file, const Result *result);
