/* The nnapid_tflite calls: a model file of any format, one entry at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/c/last_error.h"
#include "bindings/file/entry.h"
#include "bindings/file/metadata_json.h"
#include "bindings/file/source.h"
#include "bindings/onnx/format.h"
#include "bindings/tflite/litertlm.h"
#include "bindings/tflite/tflite.h"

static const file_format *const formats[] = {&tfl_format, &tfl_container_format, &onnx_format};

struct nnapid_tflite {
    file_source *source;
    file_carry *carry; /* May be NULL. */
    file_entry entry;
};

/* In one block, for the caller to free; NULL if there is no memory. It marks nothing. */
static file_carry *copy_carry(const file_carry *carry) {
    size_t size = sizeof *carry + carry->count * sizeof *carry->feeds;
    for (uint32_t i = 0; i < carry->count; i++)
        size += strlen(carry->feeds[i].output) + strlen(carry->feeds[i].input) + 2;
    file_carry *copy = malloc(size);
    if (!copy) return NULL;
    nnapid_tflite_feed *feeds = (nnapid_tflite_feed *)(copy + 1);
    char *text = (char *)(feeds + carry->count);
    for (uint32_t i = 0; i < carry->count; i++) {
        feeds[i].output = text;
        text = stpcpy(text, carry->feeds[i].output) + 1;
        feeds[i].input = text;
        text = stpcpy(text, carry->feeds[i].input) + 1;
    }
    *copy = (file_carry){carry->feeds ? feeds : NULL, carry->count};
    return copy;
}

static int read_entry(nnapid_tflite *file, const char *signature, const file_carry *carry,
                      const nnapid_tflite_sizes *sizes) {
    if (sizes && sizes->shape_count && !sizes->shapes)
        return NN_REFUSE(UNEXPECTED_NULL, "shapes is NULL");
    nn_region *bytes = file->source->bytes;
    file_reading request = {.data = bytes->data,
                            .size = bytes->size,
                            .keeper = &bytes->keeper,
                            .source = file->source,
                            .signature = signature,
                            .carry = carry,
                            .sizes = sizes ? *sizes : (nnapid_tflite_sizes){0}};
    for (size_t i = 0; i < NN_COUNT(formats); i++)
        if (formats[i]->recognizes(request.data, request.size))
            return file_read_entry(formats[i], &request, &file->entry);
    return NN_REFUSE(BAD_DATA, "this is not a model: it begins as neither .tflite nor ONNX does");
}

/* Takes over the reference to `source`. */
static int create(file_source *source, const char *signature, const file_carry *carry,
                  const nnapid_tflite_sizes *sizes, nnapid_tflite **created) {
    nnapid_tflite *file = calloc(1, sizeof *file);
    if (!file) {
        nn_keeper_release(&source->keeper);
        return nn_out_of_memory(nn_last_error());
    }
    *file = (nnapid_tflite){source, carry ? copy_carry(carry) : NULL};
    int code = carry && !file->carry ? nn_out_of_memory(nn_last_error())
                                     : read_entry(file, signature, carry, sizes);
    if (code)
        nnapid_tflite_free(file);
    else
        *created = file;
    return code;
}

int nnapid_tflite_open(const char *path, const nnapid_tflite_sizes *sizes, nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    NN_NOT_NULL(path);
    file_source *source;
    NN_TRY(file_source_open(path, &source, nn_last_error()));
    return create(source, NULL, NULL, sizes, tflite);
}

int nnapid_tflite_read(const void *data, size_t size, const nnapid_tflite_sizes *sizes,
                       nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    if (size) NN_NOT_NULL(data);
    file_source *source;
    NN_TRY(file_source_copy(data, size, &source, nn_last_error()));
    return create(source, NULL, NULL, sizes, tflite);
}

static int reopen(const nnapid_tflite *file, const char *signature, const file_carry *carry,
                  const nnapid_tflite_sizes *sizes, nnapid_tflite **tflite) {
    nn_keeper_retain(&file->source->keeper);
    return create(file->source, signature, carry, sizes, tflite);
}

int nnapid_tflite_open_signature(const nnapid_tflite *file, const char *name,
                                 const nnapid_tflite_sizes *sizes, nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    NN_NOT_NULL(file);
    NN_NOT_NULL(name);
    char known[256] = "";
    for (uint32_t i = 0; i < file->entry.signature_count; i++) {
        const char *other = file->entry.signatures[i];
        if (strcmp(other, name) == 0) return reopen(file, name, file->carry, sizes, tflite);
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", other);
    }
    return NN_REFUSE(BAD_DATA, "the model has no signature \"%.100s\"; it has %s", name,
                     *known ? known : "none");
}

/* A name that this entry lacks must be some other signature's. */
static int check_found(const nnapid_tflite *file, const file_carry *carry, size_t count) {
    const bool *missing = memchr(carry->is_found, false, count);
    for (uint32_t i = 0; missing && i < file->entry.signature_count; i++) {
        nnapid_tflite *other;
        if (!reopen(file, file->entry.signatures[i], carry, NULL, &other))
            nnapid_tflite_free(other);
        missing = memchr(carry->is_found, false, count);
    }
    if (!missing) return 0;
    if (!carry->feeds)
        return NN_REFUSE(BAD_DATA,
                         "no output of the model is named as a cache: name those to carry");
    size_t index = (size_t)(missing - carry->is_found);
    nnapid_tflite_feed feed = carry->feeds[index / 2];
    return NN_REFUSE(BAD_DATA, "the model has no %s \"%.200s\" to carry",
                     index % 2 ? "input" : "output", index % 2 ? feed.input : feed.output);
}

int nnapid_tflite_carry(const nnapid_tflite *file, const nnapid_tflite_sizes *sizes, uint32_t count,
                        const nnapid_tflite_feed *feeds, nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    NN_NOT_NULL(file);
    if (count) NN_NOT_NULL(feeds);
    for (uint32_t i = 0; i < count; i++) {
        NN_NOT_NULL(feeds[i].output);
        NN_NOT_NULL(feeds[i].input);
    }
    size_t ends = feeds ? 2 * (size_t)count : 2;
    file_carry carry = {feeds, count, calloc(ends + 1, sizeof(bool))};
    if (!carry.is_found) return nn_out_of_memory(nn_last_error());
    nnapid_tflite *carrying = NULL;
    int code = reopen(file, file->entry.signature, &carry, sizes, &carrying);
    if (!code) code = check_found(file, &carry, ends);
    free(carry.is_found);
    if (code)
        nnapid_tflite_free(carrying);
    else
        *tflite = carrying;
    return code;
}

void nnapid_tflite_free(nnapid_tflite *tflite) {
    if (!tflite) return;
    file_end_entry(&tflite->entry);
    nn_keeper_release(&tflite->source->keeper);
    free(tflite->carry);
    free(tflite);
}

ANeuralNetworksModel *nnapid_tflite_model(const nnapid_tflite *tflite) {
    return tflite ? (ANeuralNetworksModel *)tflite->entry.model : NULL;
}

int nnapid_tflite_metadata(const nnapid_tflite *tflite, char **json) {
    NN_NOT_NULL(json);
    *json = NULL;
    NN_NOT_NULL(tflite);
    const nn_region *bytes = tflite->source->bytes;
    const file_format *const *format = formats;
    while (!(*format)->recognizes(bytes->data, bytes->size)) format++;
    return file_write_metadata(*format, bytes->data, bytes->size, &tflite->entry, json);
}

const char *nnapid_tflite_signature(const nnapid_tflite *tflite, uint32_t index) {
    return tflite && index < tflite->entry.signature_count ? tflite->entry.signatures[index] : NULL;
}

const char *nnapid_tflite_own_signature(const nnapid_tflite *tflite) {
    return tflite ? tflite->entry.signature : NULL;
}

static const nnapid_tflite_tensor *tensor_at(file_tensors list, uint32_t index) {
    return index < list.count ? &list.items[index].tensor : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_input(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? tensor_at(tflite->entry.inputs, index) : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_output(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? tensor_at(tflite->entry.outputs, index) : NULL;
}

static uint32_t recurrent_count(const file_entry *entry) {
    return entry->states.count - entry->carried_count;
}

const nnapid_tflite_tensor *nnapid_tflite_state(const nnapid_tflite *tflite, uint32_t index) {
    if (!tflite || index >= recurrent_count(&tflite->entry)) return NULL;
    return tensor_at(tflite->entry.states, index);
}

const nnapid_tflite_tensor *nnapid_tflite_carried(const nnapid_tflite *tflite, uint32_t index) {
    if (!tflite || index >= tflite->entry.carried_count) return NULL;
    return tensor_at(tflite->entry.states, recurrent_count(&tflite->entry) + index);
}
