#include "bindings/tflite/litertlm.h"

#include <string.h>
#include <strings.h>

#include "bindings/tflite/tflite.h"

/* The file begins with its mark, its version and where its header ends. That is a FlatBuffer. */
enum { MAJOR_VERSION_AT = 8, HEADER_END_AT = 24, HEADER_AT = 32, MAJOR_VERSION = 1 };
enum { HEADER_SECTIONS = 1 };
enum { SECTIONS_LIST };
enum { SECTION_ITEMS, SECTION_BEGIN, SECTION_END, SECTION_TYPE };
enum { ITEM_KEY, ITEM_VALUE_TYPE, ITEM_VALUE };
enum { TEXT_VALUE };
enum { VALUE_IS_TEXT = 9, HOLDS_MODEL = 3, HOLDS_WEIGHTS = 7, MOST_SECTIONS = 1024 };

typedef struct section {
    fb_bytes bytes;
    int32_t type;
    const char *role; /* Its "model_type", which pairs a model with its weights. */
} section;

typedef struct sections {
    section *items;
    uint32_t count;
} sections;

static bool recognizes(const unsigned char *data, size_t size) {
    return size >= 8 && memcmp(data, "LITERTLM", 8) == 0;
}

static fb_bytes part_of(const fb_bytes *file, uint64_t begin, uint64_t end) {
    return (fb_bytes){file->session, fb_span(file, begin, end - begin), end - begin};
}

static const char *role_of(fb_table table) {
    fb_vector items = fb_tables(table, SECTION_ITEMS);
    for (uint32_t i = 0; i < items.count; i++) {
        fb_table item = fb_table_item(items, i);
        if (strcmp(fb_text(item, ITEM_KEY), "model_type") == 0 &&
            fb_byte(item, ITEM_VALUE_TYPE, 0) == VALUE_IS_TEXT)
            return fb_text(fb_child(item, ITEM_VALUE), TEXT_VALUE);
    }
    return "";
}

static sections read_sections(const fb_bytes *file) {
    uint32_t version = (uint32_t)fb_unsigned_at(file, MAJOR_VERSION_AT, 4);
    if (version != MAJOR_VERSION)
        nb_refuse(file->session, "the .litertlm file has format version %u, not %d", version,
                  MAJOR_VERSION);
    fb_bytes header = part_of(file, HEADER_AT, fb_unsigned_at(file, HEADER_END_AT, 8));
    fb_vector tables = fb_tables(fb_child(fb_root(&header), HEADER_SECTIONS), SECTIONS_LIST);
    if (tables.count > MOST_SECTIONS)
        nb_refuse(file->session, "the .litertlm file has %u sections; the limit is %d",
                  tables.count, MOST_SECTIONS);
    sections all = {nb_allocate(file->session, tables.count, sizeof(section)), tables.count};
    for (uint32_t i = 0; i < all.count; i++) {
        fb_table table = fb_table_item(tables, i);
        all.items[i] =
            (section){part_of(file, fb_long(table, SECTION_BEGIN), fb_long(table, SECTION_END)),
                      fb_byte(table, SECTION_TYPE, 0), role_of(table)};
    }
    return all;
}

/* With `role` NULL, the first of that type. */
static const section *find_section(sections all, int32_t type, const char *role) {
    for (const section *each = all.items; each < all.items + all.count; each++)
        if (each->type == type && (!role || strcasecmp(each->role, role) == 0)) return each;
    return NULL;
}

static void read_entry(file_reading *reading) {
    sections all = read_sections(&(fb_bytes){&reading->session, reading->data, reading->size});
    const section *first = find_section(all, HOLDS_MODEL, "tf_lite_prefill_decode");
    if (!first) first = find_section(all, HOLDS_MODEL, NULL);
    if (!first) nb_refuse(&reading->session, "the .litertlm file holds no .tflite model");
    const section *chosen =
        tfl_list_signatures(reading, &first->bytes) || !reading->signature ? first : NULL;
    for (const section *each = all.items; each < all.items + all.count; each++)
        if (each != first && each->type == HOLDS_MODEL &&
            tfl_list_signatures(reading, &each->bytes) && !chosen)
            chosen = each;
    if (!chosen)
        nb_refuse(&reading->session, "the model has no signature \"%.100s\"", reading->signature);
    const section *weights = find_section(all, HOLDS_WEIGHTS, chosen->role);
    if (weights)
        reading->enclosed = (file_bytes){weights->bytes.data, weights->bytes.size, reading->keeper};
    tfl_read_entry(reading, &chosen->bytes);
}

const file_format tfl_container_format = {.recognizes = recognizes, .read = read_entry};
