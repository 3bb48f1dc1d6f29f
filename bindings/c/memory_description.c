#include "bindings/c/memory_description.h"

#include <stdlib.h>
#include <string.h>

#include "bindings/c/last_error.h"

bool nn_description_has_role(const ANeuralNetworksMemoryDesc *description, nn_role role) {
    for (size_t i = 0; i < description->role_count; i++)
        if (description->roles[i].compilation == role.compilation &&
            description->roles[i].port == role.port)
            return true;
    return false;
}

bool nn_same_channels(const nn_tensor *a, const nn_tensor *b) {
    const nn_channel_quantization *x = a->channels, *y = b->channels;
    if (!x || !y) return x == y;
    if (x->axis != y->axis || x->count != y->count) return false;
    for (uint32_t i = 0; i < x->count; i++)
        if (x->scales[i] != y->scales[i] || x->zero_points[i] != y->zero_points[i]) return false;
    return true;
}

static void destroy(nn_keeper *keeper) {
    ANeuralNetworksMemoryDesc *description = (ANeuralNetworksMemoryDesc *)keeper;
    free(description->roles);
    free((void *)description->declared.channels);
    free(description);
}

static int check_changeable(const ANeuralNetworksMemoryDesc *desc) {
    NN_NOT_NULL(desc);
    if (!desc->finished) return 0;
    return NN_REFUSE(BAD_STATE, "the memory description is finished and can no longer change");
}

static int narrow_shape(nn_tensor *tensor, const nn_shape *other, bool is_scalar) {
    if (is_scalar && other->rank != 0)
        return NN_REFUSE(BAD_DATA, "a scalar role cannot have the dimensions %s",
                         nn_shape_text(other).text);
    if (nn_merge_shapes(&tensor->shape, other)) return 0;
    return NN_REFUSE(BAD_DATA, "the memory cannot have both the dimensions %s and %s",
                     nn_shape_text(&tensor->shape).text, nn_shape_text(other).text);
}

static int add_role(ANeuralNetworksMemoryDesc *desc, const ANeuralNetworksCompilation *compilation,
                    nn_direction direction, uint32_t index, float frequency) {
    NN_NOT_NULL(compilation);
    NN_TRY(check_changeable(desc));
    if (!compilation->compiled)
        return NN_REFUSE(BAD_DATA, "the compilation is not finished, or has failed");
    nn_role role = {.compilation = compilation->identity};
    NN_TRY(nn_compilation_find_port(compilation, direction, index, &role.port));
    const char *side = nn_direction_name(direction);
    if (!(frequency > 0 && frequency <= 1))
        return NN_REFUSE(BAD_DATA, "the frequency is %g, but must be above 0 and at most 1",
                         frequency);
    if (nn_description_has_role(desc, role))
        return NN_REFUSE(BAD_DATA, "%s %u is already one of the roles", side, index);
    nn_tensor declared = compilation->ports[role.port];
    if (desc->role_count && !(nn_same_element_type(&declared, &desc->declared) &&
                              nn_same_channels(&declared, &desc->declared)))
        return NN_REFUSE(BAD_DATA, "%s %u differs from the other roles in type or quantization",
                         side, index);
    NN_TRY(narrow_shape(&declared, &desc->declared.shape, !nn_type(declared.type)->is_tensor));

    nn_role *roles = reallocarray(desc->roles, desc->role_count + 1, sizeof *roles);
    if (!roles) return nn_out_of_memory(nn_last_error());
    desc->roles = roles;
    if (desc->usual.unranked) desc->usual = compilation->usual_shapes[role.port];
    if (desc->role_count) {
        declared.channels = desc->declared.channels;
    } else if (declared.channels) {
        void *room = malloc(nn_channels_size(declared.channels));
        if (!room) return nn_out_of_memory(nn_last_error());
        declared.channels = nn_channels_copy(declared.channels, room);
    }
    roles[desc->role_count++] = role;
    desc->declared = declared;
    return 0;
}

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc **desc) {
    NN_NOT_NULL(desc);
    *desc = malloc(sizeof **desc);
    if (!*desc) return nn_out_of_memory(nn_last_error());
    **desc = (ANeuralNetworksMemoryDesc){
        .keeper = {1, destroy}, .declared.shape = NN_UNRANKED, .usual = NN_UNRANKED};
    return 0;
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc *desc) {
    if (desc) nn_keeper_release(&desc->keeper);
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc *desc,
                                           const ANeuralNetworksCompilation *compilation,
                                           uint32_t index, float frequency) {
    return add_role(desc, compilation, NN_INPUT, index, frequency);
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc *desc,
                                            const ANeuralNetworksCompilation *compilation,
                                            uint32_t index, float frequency) {
    return add_role(desc, compilation, NN_OUTPUT, index, frequency);
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc *desc, uint32_t rank,
                                            const uint32_t *dimensions) {
    if (rank) NN_NOT_NULL(dimensions);
    NN_TRY(check_changeable(desc));
    if (rank > NN_MAX_RANK)
        return NN_REFUSE(BAD_DATA, "the rank is %u, but the most is %d", rank, NN_MAX_RANK);
    nn_shape shape = {.rank = rank};
    if (rank) memcpy(shape.dims, dimensions, rank * sizeof *dimensions);
    shape = nn_shape_from_nnapi(&shape);
    bool is_scalar = desc->role_count && !nn_type(desc->declared.type)->is_tensor;
    return narrow_shape(&desc->declared, &shape, is_scalar);
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc *desc) {
    NN_TRY(check_changeable(desc));
    if (desc->role_count == 0) return NN_REFUSE(BAD_DATA, "the memory description has no role");
    if (nn_tensor_check_size(&desc->declared, nn_last_error()))
        return NN_REFUSE(BAD_DATA, "a tensor of %s is larger than the limit of %zu bytes",
                         nn_shape_text(&desc->declared.shape).text, NN_MAX_TENSOR_BYTES);
    desc->finished = true;
    return 0;
}
