/* Reads an entry of a model file into a model and a description of its tensors. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bindings/node/addon/functions.h"

typedef struct import_request {
    view bytes;  /* The file's, unless it has a path. */
    view shapes; /* Each given shape's rank, and then its sizes. */
    uint32_t batch_size;
    size_t file_size;
    bool carries;
    view feeds;  /* To carry: each output's name and then its input's, all ended by zeros. */
    char path[]; /* Or with a subject, the name of one of its signatures. */
} import_request;

typedef const nnapid_tflite_tensor *tensor_getter(const nnapid_tflite *tflite, uint32_t index);

static void free_tflite(void *tflite) {
    nnapid_tflite_free(tflite);
}

static int carry(const nnapid_tflite *file, view names, const nnapid_tflite_sizes *sizes,
                 nnapid_tflite **tflite) {
    nnapid_tflite_feed *feeds = calloc(names.bytes / 2 + 1, sizeof *feeds);
    if (!feeds) return ANEURALNETWORKS_OUT_OF_MEMORY;
    const char *text = names.data;
    uint32_t count = 0;
    for (size_t at = 0; at < names.bytes; count++) {
        at += strlen(feeds[count].output = text + at) + 1;
        at += strlen(feeds[count].input = text + at) + 1;
    }
    int code = nnapid_tflite_carry(file, sizes, count, count ? feeds : NULL, tflite);
    free(feeds);
    return code;
}

static int run_import(job *self) {
    import_request *request = self->request;
    const uint32_t *numbers = request->shapes.data;
    ANeuralNetworksOperandType *shapes = calloc(request->shapes.count + 1, sizeof *shapes);
    if (!shapes) return ANEURALNETWORKS_OUT_OF_MEMORY;
    nnapid_tflite_sizes sizes = {request->batch_size, 0, shapes};
    for (size_t at = 0; at < request->shapes.count; at += 1 + numbers[at])
        shapes[sizes.shape_count++] = (ANeuralNetworksOperandType){.dimensionCount = numbers[at],
                                                                   .dimensions = &numbers[at + 1]};

    struct stat file;
    request->file_size =
        stat(request->path, &file) == 0 ? (size_t)file.st_size : request->bytes.bytes;
    nnapid_tflite **tflite = (nnapid_tflite **)&self->product;
    if (self->subject) request->file_size = 0;
    int code = self->subject ? nnapid_tflite_open_signature(self->subject->owner, request->path,
                                                            &sizes, tflite)
               : *request->path
                   ? nnapid_tflite_open(request->path, &sizes, tflite)
                   : nnapid_tflite_read(request->bytes.data, request->bytes.bytes, &sizes, tflite);
    if (!code && request->carries) {
        nnapid_tflite *plain = *tflite;
        code = carry(plain, request->feeds, &sizes, tflite);
        nnapid_tflite_free(plain);
    }
    free(shapes);
    return code;
}

static napi_value describe_tensors(napi_env env, const nnapid_tflite *tflite, tensor_getter *get) {
    napi_value list = NULL;
    napi_create_array(env, &list);
    const nnapid_tflite_tensor *tensor;
    for (uint32_t i = 0; (tensor = get(tflite, i)); i++) {
        const ANeuralNetworksOperandType *type = &tensor->type;
        napi_value entry = NULL;
        napi_create_object(env, &entry);
        napi_set_named_property(env, entry, "name", make_string(env, tensor->name));
        napi_set_named_property(env, entry, "type", make_number(env, type->type));
        napi_set_named_property(env, entry, "dimensions",
                                make_numbers(env, type->dimensions, type->dimensionCount));
        napi_set_named_property(env, entry, "scale", make_number(env, type->scale));
        napi_set_named_property(env, entry, "zeroPoint", make_number(env, type->zeroPoint));
        napi_set_named_property(env, entry, "bytes", make_number(env, (double)tensor->bytes));
        if (tensor->alias)
            napi_set_named_property(env, entry, "alias", make_string(env, tensor->alias));
        if (tensor->shape_signature)
            napi_set_named_property(
                env, entry, "shapeSignature",
                make_numbers(env, (const uint32_t *)tensor->shape_signature, type->dimensionCount));
        napi_set_named_property(env, entry, "isSettled", make_number(env, tensor->is_settled));
        napi_set_element(env, list, i, entry);
    }
    return list;
}

static napi_value resolve(napi_env env, job *self) {
    nnapid_tflite *tflite = self->product;
    napi_value file = NULL;
    napi_create_object(env, &file);
    napi_set_named_property(env, file, "inputs",
                            describe_tensors(env, tflite, nnapid_tflite_input));
    napi_set_named_property(env, file, "outputs",
                            describe_tensors(env, tflite, nnapid_tflite_output));
    napi_set_named_property(env, file, "states",
                            describe_tensors(env, tflite, nnapid_tflite_state));
    napi_set_named_property(env, file, "carried",
                            describe_tensors(env, tflite, nnapid_tflite_carried));
    napi_value names = NULL;
    napi_create_array(env, &names);
    const char *name = nnapid_tflite_own_signature(tflite);
    if (name) napi_set_named_property(env, file, "signature", make_string(env, name));
    for (uint32_t i = 0; (name = nnapid_tflite_signature(tflite, i)); i++)
        napi_set_element(env, names, i, make_string(env, name));
    napi_set_named_property(env, file, "signatures", names);

    self->product = NULL;
    handle *model = handle_create(env, HANDLE_MODEL, tflite, free_tflite, NULL);
    if (!model) return NULL;
    model->object = nnapid_tflite_model(tflite);
    handle_add_weight(env, model, ((import_request *)self->request)->file_size);
    napi_value wrapper = handle_wrap(env, model);
    return napi_set_named_property(env, file, "model", wrapper) == napi_ok ? file : NULL;
}

static napi_value start_import(napi_env env, arguments *call, const char *path, view bytes,
                               handle *file) {
    static const job_type type = {run_import, resolve, free_tflite};
    view shapes = next_view(call);
    uint32_t batch_size = next_uint32(call);
    bool carries = !next_is_absent(call);
    view feeds = carries ? next_view(call) : (view){0};
    napi_value pinned;
    if (call->failed || napi_create_array(env, &pinned) != napi_ok) return NULL;
    for (uint32_t i = 0; i < 4; i++) napi_set_element(env, pinned, i, call->values[i]);

    size_t path_size = strlen(path) + 1;
    import_request *request = malloc(sizeof *request + path_size);
    if (!request) return throw_out_of_memory(env);
    *request = (import_request){bytes, shapes, batch_size, .carries = carries, feeds};
    memcpy(request->path, path, path_size);
    job plan = {.type = &type, .request = request, .subject = file};
    return job_start(env, &environment_of(env)->preparation, plan, pinned);
}

static napi_value open_file(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    char *path = next_string(&call);
    napi_value promise = path ? start_import(env, &call, path, (view){0}, NULL) : NULL;
    free(path);
    return promise;
}

static napi_value read_bytes(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    return start_import(env, &call, "", next_view(&call), NULL);
}

static napi_value open_signature(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *file = next_handle(&call, HANDLE_MODEL);
    char *name = next_string(&call);
    napi_value promise = name ? start_import(env, &call, name, (view){0}, file) : NULL;
    free(name);
    return promise;
}

const exported_function tflite_functions[] = {
    {"openTflite", open_file},
    {"readTflite", read_bytes},
    {"openSignature", open_signature},
    {0},
};
