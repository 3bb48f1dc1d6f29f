/* Chooses the cases, and takes each through its ways. */
#include "harness_options.h"

#include <ftw.h>
#include <regex.h>
#include <unistd.h>

static Spec *specs;

static bool precedes(const Spec *a, const Spec *b) {
    bool a_has_rules = a->count && a->cases->rule, b_has_rules = b->count && b->cases->rule;
    if (a_has_rules != b_has_rules) return b_has_rules;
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

const Spec *registered_specs(void) {
    return specs;
}

static char *joined(const char *folder, const char *name) {
    size_t size = strlen(folder) + strlen(name) + sizeof "/";
    char *path = allocate(size, 1);
    snprintf(path, size, "%s/%s", folder, name);
    return path;
}

static bool has_chosen_way(const TestCase *test, const Options *options) {
    for (int way = 0; way < WAY_COUNT; way++)
        if (options->runs_way[way] && way_suits(way, test)) return true;
    return false;
}

static Result *select_cases(const Options *options, size_t *count) {
    regex_t pattern;
    int error = regcomp(&pattern, options->filter, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char cause[200];
        regerror(error, &pattern, cause, sizeof cause);
        refuse("--filter", cause);
    }
    size_t total = 0;
    for (const Spec *spec = specs; spec; spec = spec->next) total += spec->count;
    Result *results = allocate(total, sizeof *results);
    long matches = 0;
    *count = 0;
    for (const Spec *spec = specs; spec; spec = spec->next) {
        for (const TestCase *test = spec->cases; test < spec->cases + spec->count; test++) {
            char *id = joined(spec->folder, test->name);
            if (regexec(&pattern, id, 0, NULL, 0) == 0 && has_chosen_way(test, options) &&
                matches++ % options->shard_count + 1 == options->shard)
                results[(*count)++] = (Result){.spec = spec, .test = test, .id = id};
            else
                free(id);
        }
    }
    regfree(&pattern);
    if (!matches) refuse(options->filter, "no case matches");
    return results;
}

static void record(Result *result, int way, const Outcome *outcome) {
    WayResult *kept = &result->ways[way];
    kept->verdict = outcome->verdict;
    if (kept->verdict == FAILED && is_known_failure(result, way)) kept->verdict = KNOWN_FAILURE;
    if (outcome->verdict == FAILED || outcome->verdict == SKIPPED)
        kept->cause = copy_text(outcome->text);
    if (outcome->mismatch.count) {
        kept->mismatch = allocate(1, sizeof(Mismatch));
        *kept->mismatch = outcome->mismatch;
    }
}

static void sum_up(Result *result) {
    bool has[VERDICT_COUNT] = {false}, is_listed = false;
    result->skip_reason = result->test->skipReason;
    for (int way = 0; way < WAY_COUNT; way++) {
        const WayResult *each = &result->ways[way];
        has[each->verdict] = true;
        if (each->verdict == SKIPPED && !result->skip_reason) result->skip_reason = each->cause;
        if (each->verdict == PASSED && !is_listed) is_listed = is_known_failure(result, way);
    }
    if (!result->skip_reason) result->skip_reason = "no chosen way applies to it";
    result->verdict = has[PASSED] ? PASSED : SKIPPED;
    if (has[KNOWN_FAILURE]) result->verdict = KNOWN_FAILURE;
    if (has[FAILED]) result->verdict = FAILED;
    result->was_known_to_fail = is_listed && result->verdict == PASSED;
}

static void run_case(Result *result, const Options *options) {
    uint64_t started = nanoseconds_now();
    for (int way = 0; way < WAY_COUNT && !result->test->skipReason; way++) {
        if (!options->runs_way[way] || !way_suits(way, result->test)) continue;
        Outcome outcome;
        bool has_answered = run_isolated(way, result->test, options->timeout_seconds, &outcome);
        record(result, way, &outcome);
        if (!has_answered || (way == PLAIN_WAY && outcome.verdict != PASSED)) break;
    }
    result->seconds = (double)(nanoseconds_now() - started) / 1e9;
    sum_up(result);
}

static char *make_cache_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *folder = joined(parent && *parent ? parent : "/tmp", "nnapi-tests-XXXXXX");
    if (!mkdtemp(folder)) refuse(folder, strerror(errno));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static FILE *open_report(const char *path) {
    FILE *file = path ? fopen(path, "we") : NULL;
    if (path && !file) refuse(path, strerror(errno));
    return file;
}

static void close_report(FILE *file, const char *path) {
    if (file && (ferror(file) | fclose(file))) refuse(path, strerror(errno));
}

static bool run_and_report(Result *results, size_t count, const Options *options) {
    Outcome library;
    run_isolated(RULES_WAY, &library_description, options->timeout_seconds, &library);
    if (library.verdict == FAILED && settings.device_name) refuse("--device", library.text);
    Outcome ending;
    stop_worker(options->timeout_seconds, &ending); /* The next must know the cache's folder. */
    FILE *junit = open_report(options->junit), *json = open_report(options->json);
    char *cache_folder = make_cache_folder();
    settings.cache_folder = cache_folder;
    printf("TAP version 13\n1..%zu\n# The library: ", count);
    print_tap_text(library.text);
    putchar('\n');
    bool ok = true;
    size_t done = 0;
    while (done < count && (ok || !options->stops_on_failure)) {
        Result *result = &results[done++];
        run_case(result, options);
        ok = ok && result->verdict != FAILED;
        print_tap_result(done, result);
        if (json) write_json_line(json, result);
    }
    if (done < count) puts("Bail out! A case has failed.");
    if (!stop_worker(options->timeout_seconds, &ending)) {
        printf("# After the last case: %s\n", ending.text);
        ok = false;
    }
    nftw(cache_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(cache_folder);
    print_tap_summary(results, done);
    if (junit) write_junit(junit, results, done);
    close_report(junit, options->junit);
    close_report(json, options->json);
    return ok;
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);
    size_t count;
    Result *results = select_cases(&options, &count);
    bool ok = options.lists || run_and_report(results, count, &options);
    for (Result *result = results; result < results + count; result++) {
        if (options.lists) {
            print_tap_text(result->id);
            putchar('\n');
        }
        for (int way = 0; way < WAY_COUNT; way++) {
            free(result->ways[way].cause);
            free(result->ways[way].mismatch);
        }
        free(result->id);
    }
    free(results);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
