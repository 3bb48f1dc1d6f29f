/* Writes results as TAP and as JUnit XML. Names are a spec's own text, so all are escaped. */
#include "harness_internal.h"

void print_tap_text(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\n')
            fputs("\\n", stdout);
        else if (*at < ' ')
            printf("\\x%02x", *at);
        else
            printf(*at == '#' || *at == '\\' ? "\\%c" : "%c", *at);
    }
}

void print_tap_result(size_t number, const Result *result) {
    printf("%s %zu - ", result->verdict == FAILED ? "not ok" : "ok", number);
    print_tap_text(result->id);
    if (result->verdict != PASSED) {
        fputs(result->verdict == SKIPPED ? " # SKIP " : "\n# ", stdout);
        print_tap_text(result->verdict == SKIPPED ? result->test->skipReason : result->cause);
    }
    putchar('\n');
    fflush(stdout);
}

static void write_attribute(FILE *file, const char *name, const char *text) {
    fprintf(file, " %s=\"", name);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '"' || *at == '&' || *at == '<' || *at == '\n' || *at == '\r' || *at == '\t')
            fprintf(file, "&#%d;", *at);
        else if (*at < ' ')
            fprintf(file, "\\x%02x", *at); /* XML cannot hold these at all. */
        else
            fputc(*at, file);
    }
    fputc('"', file);
}

void write_junit(FILE *file, const Result *results, size_t count, const size_t *totals) {
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuite name=\"nnapi-tests\" tests=\"%zu\" failures=\"%zu\" skipped=\"%zu\">\n",
            count, totals[FAILED], totals[SKIPPED]);
    for (const Result *result = results; result < results + count; result++) {
        fputs("  <testcase", file);
        write_attribute(file, "classname", result->spec->folder);
        write_attribute(file, "name", result->test->name);
        fputc('>', file);
        if (result->verdict != PASSED) {
            bool failed = result->verdict == FAILED;
            fputs(failed ? "<failure" : "<skipped", file);
            write_attribute(file, "message", failed ? result->cause : result->test->skipReason);
            fputs("/>", file);
        }
        fputs("</testcase>\n", file);
    }
    fputs("</testsuite>\n", file);
}
