#include "bindings/tflite/buffers.h"

#include <string.h>

#include "bindings/tflite/schema.h"

static fb_table external_buffer(fb_table model, int32_t id) {
    fb_vector all = fb_tables(model, TFL_MODEL_EXTERNAL_BUFFERS);
    nb_charge(model.bytes->session, all.count, 1);
    for (uint32_t i = 0; i < all.count; i++)
        if (fb_int(fb_table_item(all, i), TFL_EXTERNAL_ID, 0) == id) return fb_table_item(all, i);
    nb_damaged(model.bytes->session, "it has no external buffer %u", (uint32_t)id);
}

static file_bytes read_external(file_reading *reading, fb_table model, int32_t id) {
    fb_table buffer = external_buffer(model, id);
    const char *packing = fb_text(buffer, TFL_EXTERNAL_PACKING);
    if (*packing && strcmp(packing, "unpacked") != 0)
        nb_refuse(&reading->session, "weights that are packed as \"%.100s\" are not supported",
                  packing);
    fb_vector groups = fb_tables(model, TFL_MODEL_EXTERNAL_GROUPS);
    if (reading->enclosed.data && groups.count > 1)
        nb_refuse(&reading->session, "one section of weights stands for %u files", groups.count);
    fb_table group = fb_table_item(groups, (uint32_t)fb_int(buffer, TFL_EXTERNAL_GROUP, 0));
    return file_read_other(reading, fb_text(group, TFL_GROUP_NAME),
                           fb_long(buffer, TFL_EXTERNAL_OFFSET),
                           fb_long(buffer, TFL_EXTERNAL_LENGTH));
}

/* Files over 2 GB, and some smaller ones, keep their buffers after the FlatBuffer. */
fb_bytes tfl_buffer(const fb_bytes *file, uint32_t index) {
    if (!index) return (fb_bytes){file->session};
    fb_table buffer = fb_table_item(fb_tables(fb_root(file), TFL_MODEL_BUFFERS), index);
    uint64_t offset = fb_long(buffer, TFL_BUFFER_OFFSET), size = fb_long(buffer, TFL_BUFFER_SIZE);
    if (offset > 1) return (fb_bytes){file->session, fb_span(file, offset, size), size};
    fb_vector data = fb_list(buffer, TFL_BUFFER_DATA, 1);
    return (fb_bytes){file->session, fb_data(data), data.count};
}

file_bytes tfl_find_buffer(file_reading *reading, fb_table tensor) {
    int32_t id = fb_int(tensor, TFL_TENSOR_EXTERNAL_BUFFER, 0);
    if (id) return read_external(reading, fb_root(tensor.bytes), id);
    fb_bytes own = tfl_buffer(tensor.bytes, (uint32_t)fb_int(tensor, TFL_TENSOR_BUFFER, 0));
    return (file_bytes){own.data, own.size, reading->keeper};
}
