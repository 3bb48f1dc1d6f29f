#include "bindings/cli/support.h"

#include <errno.h>
#include <math.h>
#include <nnapid.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("nnapi: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* What was allocated on the way here is no leak worth a sanitizer's report. */
    _exit(CLI_FAILURE);
}

void cli_check(int result, const char *subject) {
    if (!result) return;
    const char *cause = nnapid_last_error();
    if (subject && !strstr(cause, subject)) cli_fail("%s: %s", subject, cause);
    cli_fail("%s", cause);
}

void *cli_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) cli_fail("out of memory");
    return memory;
}

char *cli_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) cli_fail("out of memory");
    va_end(arguments);
    return text;
}

cli_bytes cli_read_file(const char *path, size_t limit) {
    FILE *file = fopen(path, "rbe");
    struct stat status;
    if (!file || fstat(fileno(file), &status))
        cli_fail("cannot open %s: %s", path, strerror(errno));
    cli_bytes bytes = {0};
    size_t capacity = (size_t)status.st_size + 4096;
    while (!feof(file)) {
        if (bytes.size > limit || (size_t)status.st_size > limit)
            cli_fail("%s is too large: it has more than %zu bytes", path, limit);
        unsigned char *larger = realloc(bytes.data, capacity + 1);
        if (!larger) cli_fail("out of memory");
        bytes.data = larger;
        bytes.size += fread(bytes.data + bytes.size, 1, capacity - bytes.size, file);
        bytes.data[bytes.size] = 0;
        if (ferror(file)) cli_fail("cannot read %s: %s", path, strerror(errno));
        capacity *= 2;
    }
    fclose(file);
    return bytes;
}

void cli_write_file(const char *path, const cli_bytes *pieces, size_t count) {
    /* A device, a pipe or a link is written through, as renaming would replace it. */
    struct stat status;
    bool in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    char *draft = cli_format("%s.%d.tmp", path, (int)getpid());
    FILE *file = in_place ? fopen(path, "wbe") : fopen(draft, "wbxe");
    if (!file) cli_fail("cannot write %s: %s", path, strerror(errno));
    bool written = true;
    for (size_t i = 0; i < count && written; i++)
        written = fwrite(pieces[i].data, 1, pieces[i].size, file) == pieces[i].size;
    written &= fclose(file) == 0;
    if (!written || (!in_place && rename(draft, path))) {
        int cause = errno;
        if (!in_place) unlink(draft);
        cli_fail("cannot write %s: %s", path, strerror(cause));
    }
    free(draft);
}

void cli_make_directory(const char *path) {
    char *prefix = cli_format("%s/", path);
    for (char *slash = prefix; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (mkdir(prefix, 0777) && errno != EEXIST)
            cli_fail("cannot make the folder %s: %s", prefix, strerror(errno));
        *slash = '/';
    }
    free(prefix);
}

json_object *cli_take_json(char *text) {
    json_object *object = json_tokener_parse(text);
    free(text);
    if (!object) cli_fail("the library's answer is not JSON");
    return object;
}

void cli_print_json(json_object *object) {
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
}

json_object *cli_json_number(double number) {
    if (!isfinite(number)) return NULL;
    char text[32];
    snprintf(text, sizeof text, "%.6g", number);
    return json_object_new_double_s(number, text);
}

const char *cli_get_text(json_object *object, const char *key) {
    const char *text = json_object_get_string(cli_get(object, key));
    return text ? text : "";
}

size_t cli_length(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

cli_phrase cli_shape_text(uint32_t rank, const uint32_t *dimensions) {
    cli_phrase phrase = {"["};
    size_t used = 1;
    for (uint32_t i = 0; i < rank && used + 16 < sizeof phrase.text; i++)
        used += (size_t)sprintf(phrase.text + used, "%s%u", i ? ", " : "", dimensions[i]);
    phrase.text[used] = ']';
    return phrase;
}

cli_phrase cli_json_shape_text(json_object *shape) {
    uint32_t dimensions[16], rank = 0;
    for (; rank < cli_length(shape) && rank < CLI_COUNT(dimensions); rank++)
        dimensions[rank] = (uint32_t)json_object_get_int64(json_object_array_get_idx(shape, rank));
    return cli_shape_text(rank, dimensions);
}

cli_phrase cli_size_text(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < CLI_COUNT(units); unit++) bytes /= 1024;
    cli_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return phrase;
}
