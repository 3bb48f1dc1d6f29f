#include "bindings/cli/labels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/files.h"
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

/* The name in "17  cat", "17: cat" or "17,cat"; NULL for any other line. */
static const char *after_number(const char *line, size_t *number) {
    char *end;
    *number = strtoul(line, &end, 10);
    const char *name = end + strspn(end, " \t:,");
    return isdigit((unsigned char)*line) && name > end && *name ? name : NULL;
}

/* Names may begin with a number too, so the numbers must rise and start as classes do. */
static bool is_numbered(lines list) {
    size_t number, least = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (!*list.items[i]) continue;
        if (!after_number(list.items[i], &number) || number < least || (!least && number > 1))
            return false;
        least = number + 1;
    }
    return true;
}

/* A table's heading, such as "index,name", stands before the row of class 0. */
static void drop_heading(lines list) {
    size_t number;
    if (list.count < 2 || !*list.items[0] || after_number(list.items[0], &number)) return;
    if (after_number(list.items[1], &number) && number == 0 &&
        is_numbered((lines){list.items + 1, list.count - 1}))
        *list.items[0] = 0;
}

cli_labels cli_read_labels(const char *path, size_t class_count) {
    cli_bytes file = cli_read_file(path, LARGEST_FILE);
    cli_labels labels = {cli_decode_file(path, file), cli_allocate(class_count, sizeof(char *))};
    free(file.data);
    lines list = split_lines(labels.text);
    if (!list.count) cli_fail("%s has no labels", path);
    drop_heading(list);
    bool numbered = is_numbered(list), counts_blanks = list.count == class_count;
    if (!numbered && !counts_blanks && list.filled_count != class_count)
        cli_fail("%s has %zu labels, but the model has %zu classes%s", path, list.filled_count,
                 class_count,
                 list.filled_count + 1 == class_count || list.filled_count == class_count + 1
                     ? "; one of them may count a background class first"
                     : "");
    for (size_t i = 0, next = 0; i < list.count; i++) {
        const char *name = list.items[i];
        if (!*name) {
            next += counts_blanks;
            continue;
        }
        if (numbered) name = after_number(name, &next);
        if (next >= class_count)
            cli_fail("%s names class %zu, but the model's classes are 0 to %zu", path, next,
                     class_count - 1);
        labels.names[next++] = name;
    }
    free((void *)list.items);
    return labels;
}

void cli_free_labels(cli_labels labels) {
    free(labels.text);
    free((void *)labels.names);
}
