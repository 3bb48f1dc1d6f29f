/* Writes results as TAP, JUnit XML and JSON. Names are a spec's own text, so all are escaped. */
#include "harness_results.h"

static const char *const verdict_names[] = {
    [PASSED] = "passed", [FAILED] = "failed", [SKIPPED] = "skipped", [KNOWN_FAILURE] = "known"};

static bool is_failure(Verdict verdict) {
    return verdict == FAILED || verdict == KNOWN_FAILURE;
}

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
    printf("%s %zu - ", is_failure(result->verdict) ? "not ok" : "ok", number);
    print_tap_text(result->id);
    if (result->verdict == KNOWN_FAILURE) fputs(" # TODO a known failure", stdout);
    if (result->verdict == SKIPPED) {
        fputs(" # SKIP ", stdout);
        print_tap_text(result->skip_reason);
    }
    for (int way = 0; way < WAY_COUNT; way++) {
        if (!is_failure(result->ways[way].verdict)) continue;
        printf("\n# %s: ", way_name(way));
        print_tap_text(result->ways[way].cause);
    }
    if (result->was_known_to_fail) fputs("\n# listed as a known failure, but it passes", stdout);
    putchar('\n');
    fflush(stdout);
}

static void print_totals(const size_t *totals) {
    printf("%zu passed, %zu failed, %zu skipped", totals[PASSED], totals[FAILED], totals[SKIPPED]);
    if (totals[KNOWN_FAILURE]) printf(", %zu known to fail", totals[KNOWN_FAILURE]);
}

void print_tap_summary(const Result *results, size_t count) {
    for (int way = 0; way < WAY_COUNT; way++) {
        size_t totals[VERDICT_COUNT] = {0};
        const char *reason = NULL;
        for (const Result *result = results; result < results + count; result++) {
            const WayResult *each = &result->ways[way];
            totals[each->verdict]++;
            if (each->verdict == SKIPPED && !reason) reason = each->cause;
        }
        if (totals[NOT_RUN] == count) continue;
        printf("# %-17s %6zu ran, %zu wrong", way_name(way),
               totals[PASSED] + totals[FAILED] + totals[KNOWN_FAILURE],
               totals[FAILED] + totals[KNOWN_FAILURE]);
        if (reason) {
            printf("; %zu could not, such as: ", totals[SKIPPED]);
            print_tap_text(reason);
        }
        putchar('\n');
    }
    size_t totals[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < count; i++) totals[results[i].verdict]++;
    fputs("# ", stdout);
    print_totals(totals);
    putchar('\n');
}

static void write_xml_text(FILE *file, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (strchr("\"&<>\n\r\t", *at))
            fprintf(file, "&#%d;", *at);
        else if (*at < ' ')
            fprintf(file, "\\x%02x", *at); /* XML cannot hold these at all. */
        else
            fputc(*at, file);
    }
}

static void write_junit_case(FILE *file, const Result *result) {
    fputs("  <testcase classname=\"", file);
    write_xml_text(file, result->spec->folder);
    fputs("\" name=\"", file);
    write_xml_text(file, result->test->name);
    fprintf(file, "\" time=\"%.6f\">", result->seconds);
    if (result->verdict != PASSED) {
        fputs(result->verdict == FAILED ? "<failure message=\"" : "<skipped message=\"", file);
        if (result->verdict == SKIPPED) write_xml_text(file, result->skip_reason);
        const char *before = result->verdict == KNOWN_FAILURE ? "a known failure: " : "";
        for (int way = 0; way < WAY_COUNT; way++) {
            if (!is_failure(result->ways[way].verdict)) continue;
            fprintf(file, "%s%s: ", before, way_name(way));
            write_xml_text(file, result->ways[way].cause);
            before = "&#10;";
        }
        fputs("\"/>", file);
    }
    fputs("</testcase>\n", file);
}

void write_junit(FILE *file, const Result *results, size_t count) {
    size_t totals[VERDICT_COUNT] = {0};
    double seconds = 0;
    for (size_t i = 0; i < count; i++) {
        totals[results[i].verdict]++;
        seconds += results[i].seconds;
    }
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuite name=\"nnapi-tests\" tests=\"%zu\" failures=\"%zu\" skipped=\"%zu\" "
            "time=\"%.3f\">\n",
            count, totals[FAILED], totals[SKIPPED] + totals[KNOWN_FAILURE], seconds);
    for (size_t i = 0; i < count; i++) write_junit_case(file, &results[i]);
    fputs("</testsuite>\n", file);
}

static void write_json_text(FILE *file, const char *before, const char *text) {
    fprintf(file, "%s\"", before);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(file, *at < ' ' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
    fputc('"', file);
}

/* Values are text, because JSON has no NaN and no 64-bit integer. */
static void write_mismatch(FILE *file, const Mismatch *mismatch) {
    fprintf(file, ",\"output\":%u,\"values\":[", mismatch->output);
    for (uint32_t i = 0; i < mismatch->count; i++)
        fprintf(file, "%s{\"index\":%zu,\"expected\":\"%.*Lg\",\"actual\":\"%.*Lg\",\"wrong\":%s}",
                i ? "," : "", mismatch->start + i, mismatch->digits, mismatch->expected[i],
                mismatch->digits, mismatch->actual[i], mismatch->is_wrong[i] ? "true" : "false");
    fputc(']', file);
}

void write_json_line(FILE *file, const Result *result) {
    write_json_text(file, "{\"folder\":", result->spec->folder);
    write_json_text(file, ",\"spec\":", result->spec->name);
    write_json_text(file, ",\"name\":", result->test->name);
    write_json_text(file, ",\"verdict\":", verdict_names[result->verdict]);
    if (result->verdict == SKIPPED) write_json_text(file, ",\"cause\":", result->skip_reason);
    if (result->was_known_to_fail) fputs(",\"was_known_to_fail\":true", file);
    fprintf(file, ",\"seconds\":%.6f,\"ways\":{", result->seconds);
    const char *before = "";
    for (int way = 0; way < WAY_COUNT; way++) {
        const WayResult *each = &result->ways[way];
        if (each->verdict == NOT_RUN) continue;
        write_json_text(file, before, way_name(way));
        write_json_text(file, ":{\"verdict\":", verdict_names[each->verdict]);
        if (each->cause) write_json_text(file, ",\"cause\":", each->cause);
        if (each->mismatch) write_mismatch(file, each->mismatch);
        fputc('}', file);
        before = ",";
    }
    fputs("}}\n", file);
}
