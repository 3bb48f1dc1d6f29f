#include "bindings/cli/labels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/files.h"
#include "bindings/cli/label_line.h"
#include "bindings/cli/text.h"

enum { LARGEST_FILE = 64 << 20 };

typedef struct lines {
    char **items;
    size_t count, filled_count;
} lines;

static char *trim(char *line) {
    line += strspn(line, " \t");
    for (char *end = line + strlen(line); end > line && isblank((unsigned char)end[-1]);)
        *--end = 0;
    return line;
}

/* Drops blank lines at the end. */
static lines split_lines(char *text) {
    size_t most = 1, seen = 0;
    for (const char *at = text; *at; at++) most += *at == '\n' || *at == '\r';
    lines list = {cli_allocate(most, sizeof(char *))};
    while (*text) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != 0);
        *end = 0;
        list.items[seen++] = line = trim(line);
        if (!*line) continue;
        list.count = seen;
        list.filled_count++;
    }
    return list;
}

static const char BACKGROUND_HINT[] = "; one of them may count a background class first";

/* The lines read as class numbers with names. */
typedef struct table {
    cli_label_line *rows; /* One for each line. */
    size_t line_count, numbered_count, delimited_count, lowest, highest;
    size_t heading_count; /* Lines of text before the first number. */
    size_t stray_line;    /* The first one after it that has no number, counted from 1. */
} table;

static table read_table(lines list, cli_label_line (*read_line)(const char *)) {
    table found = {cli_allocate(list.count, sizeof *found.rows), list.count, .lowest = SIZE_MAX};
    for (size_t i = 0; i < list.count; i++) {
        const char *line = list.items[i];
        if (!line[strspn(line, ",;\t \"")]) continue; /* A spreadsheet's empty row. */
        cli_label_line row = found.rows[i] = read_line(line);
        if (row.has_number) {
            found.numbered_count++;
            found.delimited_count += row.is_delimited;
            if (row.number < found.lowest) found.lowest = row.number;
            if (row.number > found.highest) found.highest = row.number;
        } else if (!found.numbered_count) {
            found.heading_count++;
        } else if (!found.stray_line) {
            found.stray_line = i + 1;
        }
    }
    return found;
}

static void free_table(table found) {
    for (size_t i = 0; i < found.line_count; i++) free(found.rows[i].name);
    free(found.rows);
}

/* Names may hold numbers too ("747 jet", "1 cent" and "1 euro"), so spaces alone make a table only
 * where every line has a number, and the numbers could be those of classes. */
static bool is_table(table found, lines list) {
    if (found.lowest > 1) return false;
    if (2 * found.delimited_count > list.filled_count) return true;
    return !found.stray_line && found.heading_count <= (found.lowest == 0) &&
           found.numbered_count - 1 <= found.highest - found.lowest;
}

/* Only a table with gaps may stop before the last class, and not just one before it: that is how
 * a table looks whose every name is shifted by a background class. */
static void check_range(const char *path, table found, size_t class_count) {
    bool has_gaps = found.numbered_count - 1 < found.highest - found.lowest;
    bool is_off_by_one =
        found.highest == class_count || (found.lowest == 0 && found.highest + 2 == class_count);
    if (found.highest >= class_count)
        cli_fail("%s names class %zu, but the model's classes are 0 to %zu%s", path, found.highest,
                 class_count - 1, is_off_by_one ? BACKGROUND_HINT : "");
    if (found.highest + 1 < class_count && (is_off_by_one || !has_gaps))
        cli_fail("%s names classes %zu to %zu, but the model's are 0 to %zu%s", path, found.lowest,
                 found.highest, class_count - 1, is_off_by_one ? BACKGROUND_HINT : "");
}

static void name_by_number(const char *path, table found, cli_labels labels) {
    if (found.stray_line) cli_fail("line %zu of %s has no class number", found.stray_line, path);
    check_range(path, found, labels.count);
    for (size_t i = 0; i < found.line_count; i++) {
        cli_label_line row = found.rows[i];
        if (!row.name) continue;
        if (labels.names[row.number])
            cli_fail("line %zu of %s names class %zu a second time", i + 1, path, row.number);
        labels.names[row.number] = cli_format("%s", row.name);
    }
}

static bool name_from_table(const char *path, lines list, cli_label_line (*read_line)(const char *),
                            cli_labels labels) {
    table found = read_table(list, read_line);
    bool is_meant = is_table(found, list);
    if (is_meant) name_by_number(path, found, labels);
    free_table(found);
    return is_meant;
}

static void name_in_order(const char *path, lines list, cli_labels labels) {
    bool counts_blanks = list.count == labels.count;
    if (!counts_blanks && list.filled_count != labels.count)
        cli_fail("%s has %zu labels, but the model has %zu classes%s", path, list.filled_count,
                 labels.count,
                 list.filled_count + 1 == labels.count || list.filled_count == labels.count + 1
                     ? BACKGROUND_HINT
                     : "");
    for (size_t i = 0, next = 0; i < list.count; i++) {
        if (*list.items[i])
            labels.names[next++] = cli_unquote(list.items[i]);
        else
            next += counts_blanks;
    }
}

cli_labels cli_read_labels(const char *path, size_t class_count) {
    cli_bytes file = cli_read_file(path, LARGEST_FILE);
    char *text = cli_decode_file(path, file);
    free(file.data);
    lines list = split_lines(text);
    if (!list.count) cli_fail("%s has no labels", path);
    cli_labels labels = {(char **)cli_allocate(class_count, sizeof(char *)), class_count};
    if (!name_from_table(path, list, cli_read_number_first, labels) &&
        !name_from_table(path, list, cli_read_number_last, labels))
        name_in_order(path, list, labels);
    free((void *)list.items);
    free(text);
    return labels;
}

void cli_free_labels(cli_labels labels) {
    for (size_t i = 0; i < labels.count; i++) free(labels.names[i]);
    free((void *)labels.names);
}
