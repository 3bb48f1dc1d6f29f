/* The file of failures that are not news: a line for each, as FOLDER/NAME or FOLDER/NAME:WAY. */
#include "harness_results.h"

#include <ctype.h>
#include <fnmatch.h>

static char **patterns;
static size_t pattern_count;

static char *without_blanks_and_comment(char *line) {
    while (isspace((unsigned char)*line)) line++;
    char *end = line;
    while (*end && !(*end == '#' && (end == line || isspace((unsigned char)end[-1])))) end++;
    while (end > line && isspace((unsigned char)end[-1])) end--;
    *end = '\0';
    return line;
}

/* Web pages put no-break spaces in what is copied from them. */
static void add_patterns(char *lines) {
    for (char *space; (space = strstr(lines, "\xC2\xA0"));) space[0] = space[1] = ' ';
    for (char *line = strtok(lines, "\r"); line; line = strtok(NULL, "\r")) {
        const char *pattern = without_blanks_and_comment(line);
        if (!*pattern) continue;
        patterns = (char **)resize((void *)patterns, pattern_count + 1, sizeof *patterns);
        patterns[pattern_count++] = copy_text(pattern);
    }
}

void read_known_failures(const char *path) {
    static const char mark[] = "\xEF\xBB\xBF";
    FILE *file = fopen(path, "re");
    if (!file) refuse(path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, file)) >= 0;) {
        if (strlen(line) != (size_t)length) refuse(path, "not UTF-8 text; is it UTF-16?");
        size_t skipped = strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
        add_patterns(line + skipped);
    }
    if (ferror(file)) refuse(path, strerror(errno));
    free(line);
    fclose(file);
}

static bool is_listed(const char *text) {
    for (size_t i = 0; i < pattern_count; i++)
        if (strcmp(patterns[i], text) == 0 || fnmatch(patterns[i], text, 0) == 0) return true;
    return false;
}

bool is_known_failure(const Result *result, int way) {
    if (!pattern_count) return false;
    size_t size = strlen(result->id) + strlen(way_name(way)) + sizeof ":";
    char *with_way = allocate(size, 1);
    snprintf(with_way, size, "%s:%s", result->id, way_name(way));
    size_t folder = strlen(result->spec->folder) + 1;
    bool is_known = is_listed(result->id) || is_listed(with_way) ||
                    is_listed(result->id + folder) || is_listed(with_way + folder);
    free(with_way);
    return is_known;
}
