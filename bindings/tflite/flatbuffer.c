#include "bindings/tflite/flatbuffer.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "weights are used as the file has them");

const unsigned char *fb_span(const fb_bytes *bytes, uint64_t position, uint64_t length) {
    if (position > bytes->size || length > bytes->size - position)
        nb_damaged(bytes->session,
                   "it refers to %" PRIu64 " bytes at offset %" PRIu64 ", but ends at %zu", length,
                   position, bytes->size);
    return bytes->data + position;
}

uint64_t fb_unsigned_at(const fb_bytes *bytes, uint64_t position, size_t size) {
    uint64_t value = 0;
    if (size == 0 || size > sizeof value)
        nb_damaged(bytes->session, "a number is %zu bytes wide", size);
    memcpy(&value, fb_span(bytes, position, size), size);
    return value;
}

int64_t fb_signed_at(const fb_bytes *bytes, uint64_t position, size_t size) {
    uint64_t value = fb_unsigned_at(bytes, position, size);
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((value ^ sign) - sign);
}

static float float_at(const fb_bytes *bytes, uint64_t position) {
    float value;
    memcpy(&value, fb_span(bytes, position, sizeof value), sizeof value);
    return value;
}

static size_t follow(const fb_bytes *bytes, size_t position) {
    return position + fb_unsigned_at(bytes, position, 4);
}

fb_table fb_root(const fb_bytes *bytes) {
    return (fb_table){bytes, follow(bytes, 0)};
}

/* 0 if the table leaves the field out. */
static size_t find_field(fb_table table, int field) {
    if (!table.position) return 0;
    uint64_t layout = table.position - (uint64_t)fb_signed_at(table.bytes, table.position, 4);
    size_t entry = 4 + 2 * (size_t)field;
    if (entry + 2 > fb_unsigned_at(table.bytes, layout, 2)) return 0;
    size_t offset = fb_unsigned_at(table.bytes, layout + entry, 2);
    return offset ? table.position + offset : 0;
}

int32_t fb_byte(fb_table table, int field, int32_t otherwise) {
    size_t position = find_field(table, field);
    return position ? (int32_t)fb_signed_at(table.bytes, position, 1) : otherwise;
}

int32_t fb_int(fb_table table, int field, int32_t otherwise) {
    size_t position = find_field(table, field);
    return position ? (int32_t)fb_signed_at(table.bytes, position, 4) : otherwise;
}

uint64_t fb_long(fb_table table, int field) {
    size_t position = find_field(table, field);
    return position ? fb_unsigned_at(table.bytes, position, 8) : 0;
}

float fb_float(fb_table table, int field) {
    size_t position = find_field(table, field);
    return position ? float_at(table.bytes, position) : 0;
}

fb_table fb_child(fb_table table, int field) {
    size_t position = find_field(table, field);
    return (fb_table){table.bytes, position ? follow(table.bytes, position) : 0};
}

fb_vector fb_list(fb_table table, int field, size_t element_size) {
    fb_vector vector = {.bytes = table.bytes, .element_size = element_size};
    size_t start = fb_child(table, field).position;
    if (!start) return vector;
    vector.count = (uint32_t)fb_unsigned_at(table.bytes, start, 4);
    vector.position = start + 4;
    fb_data(vector);
    return vector;
}

const char *fb_text(fb_table table, int field) {
    fb_vector characters = fb_list(table, field, 1);
    const unsigned char *source = fb_data(characters);
    char *text = nb_allocate(table.bytes->session, (size_t)characters.count + 1, 1);
    for (size_t i = 0; i < characters.count; i++)
        text[i] = (char)(source[i] < ' ' || source[i] == 0x7F ? '?' : source[i]);
    return text;
}

const unsigned char *fb_data(fb_vector vector) {
    return fb_span(vector.bytes, vector.position, (uint64_t)vector.count * vector.element_size);
}

static size_t find_item(fb_vector vector, size_t index) {
    if (index >= vector.count)
        nb_damaged(vector.bytes->session, "it refers to entry %zd of a list of %u", index,
                   vector.count);
    return vector.position + index * vector.element_size;
}

int64_t fb_signed_item(fb_vector vector, size_t index) {
    return fb_signed_at(vector.bytes, find_item(vector, index), vector.element_size);
}

uint64_t fb_unsigned_item(fb_vector vector, size_t index) {
    return fb_unsigned_at(vector.bytes, find_item(vector, index), vector.element_size);
}

float fb_float_item(fb_vector vector, size_t index) {
    return float_at(vector.bytes, find_item(vector, index));
}

fb_table fb_table_item(fb_vector vector, size_t index) {
    return (fb_table){vector.bytes, follow(vector.bytes, find_item(vector, index))};
}

enum { FLEX_INT = 1, FLEX_UINT = 2, FLEX_FLOAT = 3, FLEX_MAP = 9, FLEX_BOOL = 26 };
enum { FLEX_MOST_KEYS = 256 };

/* FlexBuffers' offsets point backwards. */
static uint64_t follow_back(const fb_bytes *bytes, uint64_t position, size_t width) {
    return position - fb_unsigned_at(bytes, position, width);
}

static double flexible_scalar(const fb_bytes *map, uint64_t position, size_t width, uint64_t type,
                              const char *key) {
    if (type == FLEX_INT) return (double)fb_signed_at(map, position, width);
    if (type == FLEX_UINT || type == FLEX_BOOL) return (double)fb_unsigned_at(map, position, width);
    if (type == FLEX_FLOAT && width == sizeof(float)) return float_at(map, position);
    if (type != FLEX_FLOAT || width != sizeof(double))
        nb_refuse(map->session, "option %s is not a number", key);
    double value;
    memcpy(&value, fb_span(map, position, sizeof value), sizeof value);
    return value;
}

double fb_flexible_number(const fb_bytes *map, const char *key, double otherwise) {
    if (map->size < 3) return otherwise;
    size_t root_width = map->data[map->size - 1], packed_type = map->data[map->size - 2];
    if (packed_type >> 2 != FLEX_MAP) nb_refuse(map->session, "its options are not a map");
    size_t width = (size_t)1 << (packed_type & 3);
    uint64_t values = follow_back(map, map->size - 2 - root_width, root_width);
    uint64_t count = fb_unsigned_at(map, values - width, width);
    uint64_t key_width = fb_unsigned_at(map, values - 2 * width, width);
    uint64_t keys = follow_back(map, values - 3 * width, width);
    size_t length = strlen(key) + 1;
    if (count > FLEX_MOST_KEYS) nb_refuse(map->session, "it has too many options");
    for (uint64_t i = 0; i < count; i++) {
        uint64_t name = follow_back(map, keys + i * key_width, key_width);
        if (name > map->size || length > map->size - name) continue;
        if (memcmp(map->data + name, key, length) != 0) continue;
        uint64_t type = fb_unsigned_at(map, values + count * width + i, 1) >> 2;
        return flexible_scalar(map, values + i * width, width, type, key);
    }
    return otherwise;
}
