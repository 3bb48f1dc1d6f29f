/* Binding buffers and memories to an execution's inputs and outputs. */
#include "bindings/c/execution.h"
#include "bindings/c/last_error.h"

typedef struct offer {
    nn_direction direction;
    const ANeuralNetworksOperandType *type; /* May be NULL. */
    void *buffer;
    ANeuralNetworksMemory *memory; /* Takes the place of `buffer`. */
    size_t offset, length;
} offer;

static int complete_shape(const nn_tensor *declared, const ANeuralNetworksOperandType *type,
                          bool is_empty, nn_shape *shape) {
    *shape = declared->shape;
    if (!type) return 0;
    nn_tensor given;
    NN_TRY(nn_tensor_declare(type, &given, nn_last_error()));
    if (!nn_same_element_type(&given, declared))
        return NN_REFUSE(BAD_DATA,
                         "the type is %s with scale %g and zero point %d, but the model declares "
                         "%s with scale %g and zero point %d",
                         nn_type(given.type)->name, given.scale, given.zero_point,
                         nn_type(declared->type)->name, declared->scale, declared->zero_point);
    /* NNAPI has no way to spell a scalar or an empty tensor, but a model file's port may be one. */
    nn_shape spelled = nn_shape_to_nnapi(&given.shape);
    if (nn_shape_satisfies(&spelled, &declared->shape) &&
        (is_empty || nn_shape_is_known(&declared->shape)))
        given.shape = spelled;
    if (!nn_shape_satisfies(&given.shape, &declared->shape))
        return NN_REFUSE(BAD_DATA, "the dimensions are %s, but the model declares %s",
                         nn_shape_text(&given.shape).text, nn_shape_text(&declared->shape).text);
    *shape = given.shape;
    return 0;
}

/* Also settles whether a tensor with no rank is one element, which it is if given exactly one. */
static int check_length(const nn_tensor *tensor, const offer *given, bool padded, bool *specified) {
    size_t bytes = nn_tensor_bytes(tensor);
    *specified =
        nn_shape_is_known(&tensor->shape) || (tensor->shape.unranked && given->length == bytes);
    if (!*specified) {
        if (given->direction == NN_OUTPUT) return 0;
        return NN_REFUSE(BAD_DATA, "the dimensions %s are not all known: pass a type that has them",
                         nn_shape_text(&tensor->shape).text);
    }
    if (padded ? given->length >= bytes : given->length == bytes) return 0;
    return NN_REFUSE(BAD_DATA, "%s %s takes %zu bytes, but was given %zu",
                     nn_type(tensor->type)->name, nn_shape_text(&tensor->shape).text, bytes,
                     given->length);
}

static int check_role(const offer *given, nn_role role, nn_shape *shape) {
    const ANeuralNetworksMemoryDesc *description = given->memory->description;
    if (given->offset || given->length)
        return NN_REFUSE(BAD_DATA, "offset and length must be 0 for memory made from roles");
    if (!nn_description_has_role(description, role))
        return NN_REFUSE(BAD_DATA, "the memory was not made for this role");
    if (nn_merge_shapes(shape, &description->declared.shape)) return 0;
    return NN_REFUSE(BAD_DATA, "the dimensions are %s, but the memory's are %s",
                     nn_shape_text(shape).text, nn_shape_text(&description->declared.shape).text);
}

/* An output may replace such a memory's pages, so nothing else may be using them. */
static int check_unshared(const ANeuralNetworksExecution *execution, const offer *given) {
    uint32_t first = given->direction == NN_OUTPUT ? 0 : execution->compilation->input_count;
    for (uint32_t port = first; port < nn_port_count(execution); port++)
        if (execution->bindings[port].memory == given->memory)
            return NN_REFUSE(BAD_DATA, "an output cannot share its memory with another argument");
    return 0;
}

static int bind_port(ANeuralNetworksExecution *execution, uint32_t port, const offer *given) {
    if (execution->bindings[port].is_set) return NN_REFUSE(BAD_STATE, "it has already been set");
    const nn_tensor *declared = &execution->compilation->ports[port];
    ANeuralNetworksMemory *memory = given->memory;
    nn_argument argument = {.data = given->buffer, .length = given->length};
    nn_binding binding = {.is_set = true, .is_specified = true, .memory = memory};
    nn_tensor tensor = {.type = declared->type};
    bool is_empty = execution->compilation->extended && given->direction == NN_INPUT &&
                    !given->length && (memory ? !memory->description : given->buffer != NULL);
    NN_TRY(complete_shape(declared, given->type, is_empty, &tensor.shape));
    const nn_shape *usual = &execution->compilation->usual_shapes[port];
    bool has_own_shape = given->type || (memory && memory->description);
    if (!has_own_shape && !usual->unranked) tensor.shape = *usual;
    if (!given->type && execution->bindings[port].is_specified)
        tensor.shape = execution->bindings[port].shape;

    if (!memory && !given->buffer) {
        argument.omitted = true;
    } else if (memory && memory->description) {
        NN_TRY(check_role(given, (nn_role){execution->compilation->identity, port}, &tensor.shape));
        NN_TRY(check_unshared(execution, given));
        binding.is_specified = nn_shape_is_known(&tensor.shape);
        argument.may_grow = given->direction == NN_OUTPUT && !binding.is_specified;
    } else {
        NN_TRY(check_length(&tensor, given, execution->padded, &binding.is_specified));
        if (memory) {
            NN_TRY(nn_memory_check_span(memory, given->offset, given->length,
                                        given->direction == NN_OUTPUT));
            argument.data = memory->region->data + given->offset;
            execution->regions[port] = memory->region;
        }
    }

    if (memory) nn_keeper_retain(&memory->keeper);
    binding.shape = tensor.shape;
    execution->bindings[port] = binding;
    execution->arguments[port] = argument;
    execution->set_count++;
    return 0;
}

static int set_argument(ANeuralNetworksExecution *execution, int32_t index, const offer *given) {
    NN_TRY(nn_execution_check_changeable(execution));
    uint32_t port;
    NN_TRY(nn_compilation_find_port(execution->compilation, given->direction, index, &port));
    return bind_port(execution, port, given) ? nn_execution_blame_port(execution, port) : 0;
}

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution *execution, int32_t index,
                                      const ANeuralNetworksOperandType *type, const void *buffer,
                                      size_t length) {
    if (length) NN_NOT_NULL(buffer);
    return set_argument(execution, index,
                        &(offer){NN_INPUT, type, .buffer = (void *)buffer, .length = length});
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution *execution, int32_t index,
                                       const ANeuralNetworksOperandType *type, void *buffer,
                                       size_t length) {
    if (length) NN_NOT_NULL(buffer);
    return set_argument(execution, index,
                        &(offer){NN_OUTPUT, type, .buffer = buffer, .length = length});
}

int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                const ANeuralNetworksOperandType *type,
                                                const ANeuralNetworksMemory *memory, size_t offset,
                                                size_t length) {
    NN_NOT_NULL(memory);
    return set_argument(
        execution, index,
        &(offer){NN_INPUT, type, .memory = (ANeuralNetworksMemory *)memory, offset, length});
}

int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                 const ANeuralNetworksOperandType *type,
                                                 const ANeuralNetworksMemory *memory, size_t offset,
                                                 size_t length) {
    NN_NOT_NULL(memory);
    return set_argument(
        execution, index,
        &(offer){NN_OUTPUT, type, .memory = (ANeuralNetworksMemory *)memory, offset, length});
}

static int shape_input(ANeuralNetworksExecution *execution, uint32_t port, uint32_t rank,
                       const uint32_t *dimensions) {
    nn_binding *binding = &execution->bindings[port];
    if (binding->is_set) return NN_REFUSE(BAD_STATE, "it has already been set");
    if (rank > NN_MAX_RANK)
        return NN_REFUSE(BAD_DATA, "rank %u is past the limit of %d", rank, NN_MAX_RANK);
    const nn_tensor *declared = &execution->compilation->ports[port];
    nn_tensor given = {declared->type, {rank}};
    for (uint32_t axis = 0; axis < rank; axis++) given.shape.dims[axis] = dimensions[axis];
    if (!nn_shape_is_known(&given.shape) || !nn_shape_satisfies(&given.shape, &declared->shape))
        return NN_REFUSE(BAD_DATA, "the dimensions are %s, but the model declares %s",
                         nn_shape_text(&given.shape).text, nn_shape_text(&declared->shape).text);
    NN_TRY(nn_tensor_check_size(&given, nn_last_error()));
    *binding = (nn_binding){.is_specified = true, .shape = given.shape};
    return 0;
}

int nnapid_execution_set_input_shape(ANeuralNetworksExecution *execution, int32_t index,
                                     uint32_t rank, const uint32_t *dimensions) {
    if (rank) NN_NOT_NULL(dimensions);
    NN_TRY(nn_execution_check_changeable(execution));
    uint32_t port;
    NN_TRY(nn_compilation_find_port(execution->compilation, NN_INPUT, index, &port));
    return shape_input(execution, port, rank, dimensions) ? nn_execution_blame_port(execution, port)
                                                          : 0;
}

int nnapid_execution_let_output_grow(ANeuralNetworksExecution *execution, int32_t index) {
    NN_TRY(nn_execution_check_changeable(execution));
    uint32_t port;
    NN_TRY(nn_compilation_find_port(execution->compilation, NN_OUTPUT, index, &port));
    const nn_binding *binding = &execution->bindings[port];
    if (!binding->is_set) return NN_REFUSE(BAD_STATE, "output %d has not been set", index);
    execution->arguments[port].may_grow = !binding->is_specified;
    return 0;
}
