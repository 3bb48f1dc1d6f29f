#include "server/protocol/placement.h"

#include <inttypes.h>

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
