/* Reads FlatBuffers, checking every access: one that leaves the bytes fails the session. */
#pragma once

#include "runtime/builder/session.h"

typedef struct fb_bytes {
    nb_session *session;
    const unsigned char *data;
    size_t size;
} fb_bytes;

/* A table that is absent has position 0 and reads as one whose fields all have their defaults. */
typedef struct fb_table {
    const fb_bytes *bytes;
    size_t position;
} fb_table;

/* One that is absent is empty. */
typedef struct fb_vector {
    const fb_bytes *bytes;
    size_t position, element_size;
    uint32_t count;
} fb_vector;

const unsigned char *fb_span(const fb_bytes *bytes, uint64_t position, uint64_t length);
/* A little-endian integer of up to 8 bytes, sign-extended or not. */
int64_t fb_signed_at(const fb_bytes *bytes, uint64_t position, size_t size);
uint64_t fb_unsigned_at(const fb_bytes *bytes, uint64_t position, size_t size);

fb_table fb_root(const fb_bytes *bytes);

/* Fields are named by their place in the schema's table. */
int32_t fb_byte(fb_table table, int field, int32_t otherwise);
int32_t fb_int(fb_table table, int field, int32_t otherwise);
uint64_t fb_long(fb_table table, int field);
float fb_float(fb_table table, int field);
fb_table fb_child(fb_table table, int field);
fb_vector fb_list(fb_table table, int field, size_t element_size);
/* A copy, with control characters replaced, so that it is safe to print. */
const char *fb_text(fb_table table, int field);

static inline bool fb_flag(fb_table table, int field) {
    return fb_byte(table, field, 0) != 0;
}
static inline fb_vector fb_ints(fb_table table, int field) {
    return fb_list(table, field, sizeof(int32_t));
}
static inline fb_vector fb_tables(fb_table table, int field) {
    return fb_list(table, field, sizeof(uint32_t));
}

/* The elements, which need not be aligned. */
const unsigned char *fb_data(fb_vector vector);
int64_t fb_signed_item(fb_vector vector, size_t index);
uint64_t fb_unsigned_item(fb_vector vector, size_t index);
float fb_float_item(fb_vector vector, size_t index);
fb_table fb_table_item(fb_vector vector, size_t index);

/* The number or boolean under `key` in a FlexBuffers map, as custom operators store options. */
double fb_flexible_number(const fb_bytes *map, const char *key, double otherwise);
