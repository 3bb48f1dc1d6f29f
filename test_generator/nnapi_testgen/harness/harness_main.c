/* The command line of the generated tests. */
#include <errno.h>
#include <getopt.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "harness_internal.h"

enum { EXIT_USAGE = 2, MOST_SECONDS = 86400 };

static const char usage[] = "usage: nnapi-tests [OPTION]...\n"
                            "Runs the generated cases and prints TAP.\n\n"
                            "  --filter REGEX     only the cases whose FOLDER/NAME matches\n"
                            "  --list             print the cases' names, and run nothing\n"
                            "  --junit FILE       also write JUnit XML\n"
                            "  --device NAME      compile for this device alone\n"
                            "  --timeout SECONDS  the limit for each case (60)\n\n"
                            "example: nnapi-tests --filter 'conv.*quant8' --junit results.xml\n";

typedef struct Options {
    const char *filter, *junit, *device;
    int timeout_seconds;
    bool lists;
} Options;

static Spec *specs;

static bool precedes(const Spec *a, const Spec *b) {
    int order = strcmp(a->folder, b->folder);
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

/* Sorted, so that the order of the cases does not depend on the linker's. */
void register_spec(Spec *spec) {
    Spec **place = &specs;
    while (*place && precedes(*place, spec)) place = &(*place)->next;
    spec->next = *place;
    *place = spec;
}

static _Noreturn void refuse(const char *subject, const char *cause) {
    fprintf(stderr, "nnapi-tests: %s: %s\n", subject, cause);
    exit(EXIT_USAGE);
}

static int parse_seconds(const char *text) {
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end || seconds < 1 || seconds > MOST_SECONDS)
        refuse("--timeout", "takes whole seconds from 1 to 86400");
    return (int)seconds;
}

static Options parse_options(int argc, char **argv) {
    static const struct option known[] = {
        {"filter", required_argument, NULL, 'f'},
        {"list", no_argument, NULL, 'l'},
        {"junit", required_argument, NULL, 'j'},
        {"device", required_argument, NULL, 'd'},
        {"timeout", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    Options options = {.filter = "^", .timeout_seconds = 60};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'f': options.filter = optarg; break;
        case 'l': options.lists = true; break;
        case 'j': options.junit = optarg; break;
        case 'd': options.device = optarg; break;
        case 't': options.timeout_seconds = parse_seconds(optarg); break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        default: fputs(usage, stderr); exit(EXIT_USAGE);
        }
    }
    if (optind < argc) refuse(argv[optind], "not an option; --filter selects cases");
    return options;
}

static Result *select_cases(const char *filter, size_t *count) {
    regex_t pattern;
    int error = regcomp(&pattern, filter, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char cause[200];
        regerror(error, &pattern, cause, sizeof cause);
        refuse("--filter", cause);
    }
    size_t total = 0;
    for (const Spec *spec = specs; spec; spec = spec->next) total += spec->count;
    Result *results = allocate(total, sizeof *results);
    *count = 0;
    for (const Spec *spec = specs; spec; spec = spec->next) {
        for (const TestCase *test = spec->cases; test < spec->cases + spec->count; test++) {
            size_t size = strlen(spec->folder) + strlen(test->name) + sizeof "/";
            char *id = allocate(size, 1);
            snprintf(id, size, "%s/%s", spec->folder, test->name);
            if (regexec(&pattern, id, 0, NULL, 0) == 0)
                results[(*count)++] = (Result){.spec = spec, .test = test, .id = id};
            else
                free(id);
        }
    }
    regfree(&pattern);
    if (!*count) refuse(filter, "no case matches");
    return results;
}

static bool run_and_report(Result *results, size_t count, const Options *options) {
    FILE *junit = options->junit ? fopen(options->junit, "we") : NULL;
    if (options->junit && !junit) refuse(options->junit, strerror(errno));
    printf("TAP version 13\n1..%zu\n", count);
    bool ended_well = run_isolated(results, count, options->device, options->timeout_seconds);
    size_t totals[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < count; i++) totals[results[i].verdict]++;
    printf("# %zu passed, %zu failed, %zu skipped\n", totals[PASSED], totals[FAILED],
           totals[SKIPPED]);
    if (junit) {
        write_junit(junit, results, count, totals);
        if (ferror(junit) | fclose(junit)) refuse(options->junit, strerror(errno));
    }
    return ended_well && !totals[FAILED];
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);
    size_t count;
    Result *results = select_cases(options.filter, &count);
    bool ok = options.lists || run_and_report(results, count, &options);
    for (size_t i = 0; i < count; i++) {
        if (options.lists) {
            print_tap_text(results[i].id);
            putchar('\n');
        }
        free(results[i].id);
        free(results[i].cause);
    }
    free(results);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
