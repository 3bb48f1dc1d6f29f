#include "server/protocol/placement.h"

#include <inttypes.h>

void nn_json_put_declared_shape(json_object *record, const nn_shape *shape) {
    nn_shape spelled = nn_shape_to_nnapi(shape), understood = nn_shape_from_nnapi(&spelled);
    if (nn_shape_equal(&understood, shape)) {
        if (spelled.rank) nn_json_put_indexes(record, "dimensions", spelled.dims, spelled.rank);
        return;
    }
    json_object *list = nn_json_put(record, "shape", json_object_new_array());
    for (uint32_t i = 0; i < shape->rank; i++)
        nn_json_append(list, json_object_new_int((int32_t)shape->dims[i]));
}

int nn_json_get_declared_shape(const json_object *record, nn_shape *shape, nn_error *error) {
    json_object *list = NULL;
    NN_TRY(nn_json_get(record, "shape", json_type_array, &list, error));
    *shape = (nn_shape){0};
    if (!list) {
        NN_TRY(nn_json_get_shape(record, shape, error));
        *shape = nn_shape_from_nnapi(shape);
        return 0;
    }
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        int64_t size = json_object_is_type(item, json_type_int) ? json_object_get_int64(item) : -2;
        if (i == NN_MAX_RANK || size < -1 || size > INT32_MAX)
            return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                           "\"shape\" holds up to %d sizes, with -1 for an unknown one",
                           NN_MAX_RANK);
        shape->dims[shape->rank++] = (uint32_t)size;
    }
    return 0;
}

json_object *nn_placement_write(const nn_placement *placement) {
    if (placement->omitted) return NULL;
    json_object *json = json_object_new_object();
    if (placement->memory) nn_json_put_number(json, "memory", placement->memory);
    if (placement->offset) nn_json_put_number(json, "offset", placement->offset);
    nn_json_put_number(json, "length", placement->length);
    if (placement->shape.rank)
        nn_json_put_indexes(json, "dimensions", placement->shape.dims, placement->shape.rank);
    return json;
}

int nn_placement_read(const json_object *json, nn_placement *placement, nn_error *error) {
    *placement = (nn_placement){.omitted = !json};
    if (!json) return 0;
    NN_TRY(nn_json_require(json, "length", error));
    NN_TRY(nn_json_get_size(json, "length", &placement->length, error));
    NN_TRY(nn_json_get_size(json, "offset", &placement->offset, error));
    NN_TRY(nn_json_get_index(json, "memory", &placement->memory, error));
    return nn_json_get_shape(json, &placement->shape, error);
}

int nn_check_range(uint64_t offset, uint64_t length, uint64_t size, const char *what,
                   nn_error *error) {
    if (offset <= size && length <= size - offset) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                   "%" PRIu64 " bytes at offset %" PRIu64 " lie outside the %s's %" PRIu64 " bytes",
                   length, offset, what, size);
}
