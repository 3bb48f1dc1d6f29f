#include "bindings/cli/npy.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof MAGIC - 1, PREAMBLE_SIZE = MAGIC_SIZE + 4, DATA_ALIGNMENT = 64 };

static const char DAMAGED[] = "its .npy header is damaged";

/* The header is a Python dictionary. */
typedef struct cursor {
    const char *at, *end;
} cursor;

static void skip_spaces(cursor *text) {
    while (text->at < text->end && isspace((unsigned char)*text->at)) text->at++;
}

static bool take(cursor *text, const char *word) {
    skip_spaces(text);
    size_t length = strlen(word);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0)
        return false;
    text->at += length;
    return true;
}

static bool take_string(cursor *text, cursor *contents) {
    if (!take(text, "'") && !take(text, "\"")) return false;
    *contents = (cursor){text->at, memchr(text->at, text->at[-1], (size_t)(text->end - text->at))};
    if (contents->end) text->at = contents->end + 1;
    return contents->end != NULL;
}

static bool take_number(cursor *text, uint32_t *number) {
    skip_spaces(text);
    const char *first = text->at;
    for (*number = 0; text->at < text->end && isdigit((unsigned char)*text->at); text->at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *text->at - '0', number))
            return false;
    return text->at > first;
}

static const char *read_type(cursor *text, npy_array *array) {
    static const char unsupported[] = "its elements are not plain floats, integers or booleans";
    cursor type;
    if (!take_string(text, &type)) return unsupported;
    array->is_big_endian = take(&type, ">");
    if (!take(&type, "<") && !take(&type, "|")) take(&type, "=");
    if (type.at == type.end) return unsupported;
    char kind = *type.at++;
    uint32_t size;
    array->element =
        take_number(&type, &size) && type.at == type.end ? cli_find_element(kind, size) : NULL;
    return array->element ? NULL : unsupported;
}

static const char *read_order(cursor *text, npy_array *array) {
    array->is_fortran_order = take(text, "True");
    return array->is_fortran_order || take(text, "False") ? NULL : DAMAGED;
}

static const char *read_shape(cursor *text, npy_array *array) {
    if (!take(text, "(")) return DAMAGED;
    array->count = 1;
    for (array->rank = 0; !take(text, ")"); array->rank++) {
        if (array->rank == NPY_MOST_RANK) return "it has too many dimensions";
        uint32_t *size = &array->dimensions[array->rank];
        if (!take_number(text, size) || __builtin_mul_overflow(array->count, *size, &array->count))
            return DAMAGED;
        take(text, "L"); /* As Python 2 wrote them. */
        take(text, ",");
    }
    return NULL;
}

static const char *read_header(cursor text, npy_array *array) {
    static const struct {
        const char *key;
        const char *(*read)(cursor *, npy_array *);
    } fields[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};
    enum { FIELD_COUNT = sizeof fields / sizeof *fields };
    unsigned seen = 0;
    if (!take(&text, "{")) return DAMAGED;
    while (!take(&text, "}")) {
        cursor key;
        if (!take_string(&text, &key) || !take(&text, ":")) return DAMAGED;
        unsigned field = 0;
        while (field < FIELD_COUNT && !take(&key, fields[field].key)) field++;
        if (field == FIELD_COUNT || key.at != key.end) return DAMAGED;
        const char *problem = fields[field].read(&text, array);
        if (problem) return problem;
        seen |= 1U << field;
        take(&text, ",");
    }
    return seen == (1U << FIELD_COUNT) - 1 ? NULL : DAMAGED;
}

bool npy_has_magic(const void *data, size_t size) {
    return size >= MAGIC_SIZE && memcmp(data, MAGIC, MAGIC_SIZE) == 0;
}

const char *npy_parse(const void *data, size_t size, npy_array *array) {
    static const char truncated[] = "it is truncated: it ends before its .npy header does";
    const unsigned char *bytes = data;
    if (!npy_has_magic(data, size)) return "it is not a .npy file";
    if (size < PREAMBLE_SIZE + 2) return truncated;
    unsigned version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3) return "its .npy format version is not 1, 2 or 3";
    size_t width = version == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + width, length = 0;
    memcpy(&length, bytes + MAGIC_SIZE + 2, width);
    if (length > size - start) return truncated;

    *array = (npy_array){.data = bytes + start + length};
    const char *problem =
        read_header((cursor){(const char *)bytes + start, (const char *)array->data}, array);
    if (problem) return problem;
    size_t available = size - start - length;
    if (array->count > available / array->element->size)
        return "it is truncated: it has fewer elements than its shape says";
    if (array->count * array->element->size < available)
        return "it has more data than its shape says";
    return NULL;
}

static size_t fortran_position(const npy_array *array, size_t index) {
    size_t position = 0;
    for (uint32_t axis = array->rank; axis-- > 0;) {
        position = position * array->dimensions[axis] + index % array->dimensions[axis];
        index /= array->dimensions[axis];
    }
    return position;
}

void npy_copy(const npy_array *array, void *destination) {
    size_t size = array->element->size;
    if (!array->is_fortran_order && !array->is_big_endian) {
        memcpy(destination, array->data, array->count * size);
        return;
    }
    unsigned char *to = destination;
    for (size_t i = 0; i < array->count; i++) {
        const unsigned char *from =
            array->data + (array->is_fortran_order ? fortran_position(array, i) : i) * size;
        for (size_t byte = 0; byte < size; byte++)
            *to++ = from[array->is_big_endian ? size - 1 - byte : byte];
    }
}

size_t npy_write_header(char header[NPY_HEADER_ROOM], const cli_element *element, uint32_t rank,
                        const uint32_t *dimensions) {
    element = cli_numpy_element(element);
    char *end = header + PREAMBLE_SIZE;
    end += sprintf(end, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                   element->size == 1 ? '|' : '<', element->kind, element->size);
    for (uint32_t i = 0; i < rank; i++) end += sprintf(end, i ? ", %u" : "%u", dimensions[i]);
    end += sprintf(end, rank == 1 ? ",), }" : "), }");
    while ((end + 1 - header) % DATA_ALIGNMENT) *end++ = ' ';
    *end++ = '\n';
    size_t length = (size_t)(end - header) - PREAMBLE_SIZE;
    memcpy(header, MAGIC, MAGIC_SIZE);
    memcpy(header + MAGIC_SIZE, (unsigned char[]){1, 0, length & 0xFF, length >> 8}, 4);
    return PREAMBLE_SIZE + length;
}
