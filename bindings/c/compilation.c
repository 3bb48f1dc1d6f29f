#include "bindings/c/compilation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/c/device.h"
#include "bindings/c/last_error.h"
#include "bindings/c/nnapi_rules.h"

/* A cache line, and the widest vector. Kernels never touch a byte past a tensor's end. */
enum { PREFERRED_ALIGNMENT = 64, PREFERRED_PADDING = 1 };

static void free_names(nn_names names) {
    for (uint32_t i = 0; i < names.count; i++) free((void *)names.items[i]);
    free((void *)names.items);
}

static void destroy(nn_keeper *keeper) {
    ANeuralNetworksCompilation *compilation = (ANeuralNetworksCompilation *)keeper;
    if (compilation->compiled) compilation->compiled->backend->release(compilation->compiled);
    if (compilation->model) nn_model_release(compilation->model);
    free_names(compilation->options.carried);
    free(compilation);
}

static const nn_operand *port_of(const nn_model *model, uint32_t port) {
    uint32_t inputs = model->inputs.count;
    return &model->operands[port < inputs ? model->inputs.items[port]
                                          : model->outputs.items[port - inputs]];
}

/* The ports are followed by their usual shapes, and then by their per-channel quantization. */
static size_t port_bytes(const nn_model *model, uint32_t port) {
    const nn_channel_quantization *channels = port_of(model, port)->tensor.channels;
    return sizeof(nn_tensor) + sizeof(nn_shape) + (channels ? nn_channels_size(channels) : 0);
}

static void copy_ports(ANeuralNetworksCompilation *compilation, uint32_t count) {
    nn_tensor *ports = compilation->ports;
    compilation->usual_shapes = (nn_shape *)(ports + count);
    char *room = (char *)(compilation->usual_shapes + count);
    for (uint32_t port = 0; port < count; port++) {
        const nn_operand *operand = port_of(compilation->model, port);
        const nn_channel_quantization *channels = (ports[port] = operand->tensor).channels;
        compilation->usual_shapes[port] = operand->usual ? *operand->usual : NN_UNRANKED;
        if (!channels) continue;
        ports[port].channels = nn_channels_copy(channels, room);
        room += nn_channels_size(channels);
    }
}

static int create(const nn_model *model, nn_device device, bool for_one_device,
                  ANeuralNetworksCompilation **created) {
    static atomic_uint_fast64_t last_identity;
    if (!model->finished) return NN_REFUSE(BAD_STATE, "the model is not finished");
    uint32_t port_count = model->inputs.count + model->outputs.count;
    size_t bytes = sizeof(ANeuralNetworksCompilation);
    for (uint32_t port = 0; port < port_count; port++) bytes += port_bytes(model, port);
    ANeuralNetworksCompilation *compilation = malloc(bytes);
    if (!compilation) return nn_out_of_memory(nn_last_error());
    *compilation = (ANeuralNetworksCompilation){
        .keeper = {1, destroy},
        .identity = atomic_fetch_add(&last_identity, 1) + 1,
        .model = nn_model_retain(model),
        .options = {.device = device},
        .priority = ANEURALNETWORKS_PRIORITY_DEFAULT,
        .for_one_device = for_one_device,
        .extended = model->extended,
        .follows_nnapi = nn_follows_nnapi(model),
        .input_count = model->inputs.count,
        .output_count = model->outputs.count,
    };
    copy_ports(compilation, port_count);
    *created = compilation;
    return 0;
}

static int check_changeable(const ANeuralNetworksCompilation *compilation) {
    NN_NOT_NULL(compilation);
    if (compilation->model) return 0;
    return NN_REFUSE(BAD_STATE, "the compilation is finished and can no longer change");
}

int nn_compilation_check_usable(const ANeuralNetworksCompilation *compilation) {
    NN_NOT_NULL(compilation);
    if (compilation->compiled) return 0;
    if (compilation->model) return NN_REFUSE(BAD_STATE, "the compilation is not finished");
    return NN_REFUSE(BAD_DATA, "the compilation failed and cannot be used");
}

int nn_compilation_check_one_device(const ANeuralNetworksCompilation *compilation,
                                    const char *feature) {
    if (compilation->for_one_device) return 0;
    return NN_REFUSE(BAD_DATA,
                     "%s needs a compilation made by ANeuralNetworksCompilation_createForDevices "
                     "for exactly one device",
                     feature);
}

int nn_compilation_find_port(const ANeuralNetworksCompilation *compilation, nn_direction direction,
                             int64_t index, uint32_t *port) {
    NN_TRY(nn_compilation_check_usable(compilation));
    uint32_t count = direction == NN_INPUT ? compilation->input_count : compilation->output_count;
    if (index < 0 || index >= count)
        return NN_REFUSE(BAD_DATA, "there is no %s %" PRId64 ": the model has %u",
                         nn_direction_name(direction), index, count);
    *port = (uint32_t)index + (direction == NN_INPUT ? 0 : compilation->input_count);
    return 0;
}

int ANeuralNetworksCompilation_create(ANeuralNetworksModel *model,
                                      ANeuralNetworksCompilation **compilation) {
    NN_NOT_NULL(compilation);
    *compilation = NULL;
    NN_NOT_NULL(model);
    return create((nn_model *)model, NN_DEVICE_CPU, false, compilation);
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel *model,
                                                const ANeuralNetworksDevice *const *devices,
                                                uint32_t numDevices,
                                                ANeuralNetworksCompilation **compilation) {
    NN_NOT_NULL(compilation);
    *compilation = NULL;
    NN_NOT_NULL(model);
    nn_device device;
    NN_TRY(nn_device_pick(devices, numDevices, &device));
    return create((nn_model *)model, device, numDevices == 1, compilation);
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation *compilation) {
    if (compilation) nn_keeper_release(&compilation->keeper);
}

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation *compilation,
                                             int32_t preference) {
    NN_TRY(check_changeable(compilation));
    if (preference < ANEURALNETWORKS_PREFER_LOW_POWER ||
        preference > ANEURALNETWORKS_PREFER_SUSTAINED_SPEED)
        return NN_REFUSE(BAD_DATA, "%d is not a PreferenceCode", preference);
    compilation->options.low_power = preference == ANEURALNETWORKS_PREFER_LOW_POWER;
    return 0;
}

int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation *compilation, int priority) {
    NN_TRY(check_changeable(compilation));
    if (priority != ANEURALNETWORKS_PRIORITY_LOW && priority != ANEURALNETWORKS_PRIORITY_MEDIUM &&
        priority != ANEURALNETWORKS_PRIORITY_HIGH)
        return NN_REFUSE(BAD_DATA, "%d is not a PriorityCode", priority);
    compilation->priority = priority;
    return 0;
}

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation *compilation,
                                          uint64_t duration) {
    NN_TRY(check_changeable(compilation));
    NN_TRY(nn_compilation_check_one_device(compilation, "a timeout"));
    compilation->timeout_ns = duration;
    return 0;
}

/* Packing takes no longer than reading packed weights back would, so nothing is cached. */
int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation *compilation,
                                          const char *cacheDir, const uint8_t *token) {
    NN_NOT_NULL(cacheDir);
    NN_NOT_NULL(token);
    return check_changeable(compilation);
}

int nnapid_compilation_set_precision(ANeuralNetworksCompilation *compilation, int32_t precision) {
    NN_TRY(check_changeable(compilation));
    if (precision < NNAPID_PRECISION_DEFAULT || precision > NNAPID_PRECISION_BF16)
        return NN_REFUSE(BAD_DATA, "%d is not an nnapid_precision", precision);
    compilation->options.precision = (nnapid_precision)precision;
    return 0;
}

int nnapid_compilation_set_threads(ANeuralNetworksCompilation *compilation, uint32_t threads) {
    NN_TRY(check_changeable(compilation));
    compilation->options.threads = threads;
    return 0;
}

static void drop_last_ports(ANeuralNetworksCompilation *compilation, uint32_t count) {
    uint32_t from = compilation->input_count, to = compilation->input_count -= count;
    size_t outputs = compilation->output_count -= count;
    memmove(compilation->ports + to, compilation->ports + from, outputs * sizeof(nn_tensor));
    memmove(compilation->usual_shapes + to, compilation->usual_shapes + from,
            outputs * sizeof(nn_shape));
}

int nnapid_compilation_carry(ANeuralNetworksCompilation *compilation, uint32_t count,
                             const char *const *names) {
    NN_TRY(check_changeable(compilation));
    if (compilation->options.carried.items)
        return NN_REFUSE(BAD_STATE, "what is carried has already been set");
    if (count > compilation->input_count || count > compilation->output_count)
        return NN_REFUSE(BAD_DATA, "a model with %u inputs and %u outputs cannot carry %u of each",
                         compilation->input_count, compilation->output_count, count);
    if (count) NN_NOT_NULL(names);
    for (uint32_t i = 0; i < count; i++) NN_NOT_NULL(names[i]);
    nn_names copy = {(const char **)calloc((size_t)count + 1, sizeof *names)};
    while (copy.items && copy.count < count && (copy.items[copy.count] = strdup(names[copy.count])))
        copy.count++;
    if (!copy.items || copy.count < count) {
        free_names(copy);
        return nn_out_of_memory(nn_last_error());
    }
    compilation->options.carried = copy;
    drop_last_ports(compilation, count);
    return 0;
}

static int compile(ANeuralNetworksCompilation *compilation, nn_error *error) {
    nn_control control = {.deadline_ns = nn_deadline_after(compilation->timeout_ns)};
    const nn_error *fault = compilation->model->fault;
    if (fault) return nn_defer_misfit(fault, &compilation->compiled, error);
    const nn_backend *backend;
    NN_TRY(nn_choose_backend(&control, &backend, error));
    nn_backend_compilation *compiled;
    int result = backend->compile(compilation->model, &compilation->options, compilation->priority,
                                  &control, &compiled, error);
    if (result == ANEURALNETWORKS_BAD_DATA && compilation->follows_nnapi)
        result = nn_defer_misfit(error, &compiled, error);
    if (result) return result;
    compilation->compiled = compiled;
    return 0;
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation *compilation) {
    NN_TRY(check_changeable(compilation));
    int result = compile(compilation, nn_last_error());
    nn_model_release(compilation->model);
    compilation->model = NULL;
    return result;
}

int nnapid_compilation_describe(const ANeuralNetworksCompilation *compilation, char **json) {
    NN_NOT_NULL(json);
    *json = NULL;
    NN_TRY(nn_compilation_check_usable(compilation));
    return compilation->compiled->backend->describe(compilation->compiled, json, nn_last_error());
}

static int give_preference(const ANeuralNetworksCompilation *compilation, nn_direction direction,
                           uint32_t index, uint32_t preferred, uint32_t *result) {
    NN_NOT_NULL(result);
    uint32_t port;
    NN_TRY(nn_compilation_find_port(compilation, direction, index, &port));
    *result = preferred;
    return 0;
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *alignment) {
    return give_preference(compilation, NN_INPUT, index, PREFERRED_ALIGNMENT, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *alignment) {
    return give_preference(compilation, NN_OUTPUT, index, PREFERRED_ALIGNMENT, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *padding) {
    return give_preference(compilation, NN_INPUT, index, PREFERRED_PADDING, padding);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *padding) {
    return give_preference(compilation, NN_OUTPUT, index, PREFERRED_PADDING, padding);
}
