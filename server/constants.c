#include "server/constants.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/weights/pages.h"

#define BAD_DATA(error, ...) nn_fail(error, ANEURALNETWORKS_BAD_DATA, __VA_ARGS__)

enum { BYTES_BETWEEN_POLLS = 4 << 20 };

typedef struct slot {
    size_t size;
    const nnd_constant *candidate;
    _Atomic(const nnd_constant *) held; /* Set once. */
} slot;

struct nnd_constants {
    nnd_object object;
    nn_hasher_key key;
    atomic_bool is_busy; /* With a claim or an upload, which alone touch the candidates. */
    size_t count;
    slot *slots;
};

static void destroy(nnd_object *object) {
    nnd_constants *self = (nnd_constants *)object;
    for (size_t i = 0; i < self->count; i++) {
        archive_release(self->slots[i].candidate);
        archive_release(self->slots[i].held);
    }
    free(self->slots);
}

static const object_class constants_class = {OBJECT_CONSTANTS, .destroy = destroy};

static size_t payload_size(const nnd_request *request) {
    return request->payload ? request->payload->size : 0;
}

static int make_reply(nnd_request *request, size_t size, nn_error *error) {
    NN_TRY(payload_create(request->client->account, size, &request->reply_payload, error));
    request->reply_length = size;
    return 0;
}

static int create(nnd_request *request, nn_error *error) {
    size_t count = payload_size(request) / sizeof(nn_constant_offer);
    if (!count || count > NN_MAX_OPERANDS || payload_size(request) % sizeof(nn_constant_offer))
        return BAD_DATA(error, "the payload takes 16 bytes for each of 1 to %d constants",
                        NN_MAX_OPERANDS);
    NN_TRY(object_create(request->client, &constants_class, sizeof(nnd_constants),
                         &request->subject, error));
    nnd_constants *self = request->subject;
    NN_TRY(object_charge(&self->object, count * (sizeof(slot) + 2 * sizeof(nnd_constant)), error));
    NN_TRY(make_reply(request, sizeof self->key + count, error));
    self->slots = calloc(count, sizeof *self->slots);
    if (!self->slots) return nn_out_of_memory(error);
    self->count = count;
    const nn_constant_offer *offers = (const void *)request->payload->data;
    unsigned char *reply = request->reply_payload->data;
    for (size_t i = 0; i < count; i++) {
        if (!offers[i].size || offers[i].size > NN_MAX_TENSOR_BYTES)
            return BAD_DATA(error, "constant %zu must have 1 to %zu bytes", i, NN_MAX_TENSOR_BYTES);
        self->slots[i].size = offers[i].size;
        self->slots[i].candidate = archive_find(offers[i]);
        reply[sizeof self->key + i] = self->slots[i].candidate != NULL;
    }
    NN_TRY(nn_draw_key(&self->key, error));
    memcpy(reply, &self->key, sizeof self->key);
    return request_return_object(request, self, error);
}

static int prove(nn_hasher *hasher, const nnd_constant *constant, nn_control *control,
                 nn_digest *proof, nn_error *error) {
    for (size_t done = 0, piece; done < constant->offer.size; done += piece) {
        control->between_operations(control);
        NN_TRY(nn_control_check(control, error));
        piece = constant->offer.size - done;
        if (piece > BYTES_BETWEEN_POLLS) piece = BYTES_BETWEEN_POLLS;
        nn_hash(hasher, constant->data + done, piece);
        nn_keeper_drop_pages(constant->keeper, constant->data + done, piece);
    }
    *proof = nn_hash_end(hasher);
    return 0;
}

/* Each candidate gets one try, as the key is no longer fresh after it. */
static int claim(nnd_request *request, nn_error *error) {
    nnd_constants *self = request->subject;
    if (payload_size(request) != self->count * sizeof(nn_digest))
        return BAD_DATA(error, "the payload takes 16 bytes for each of %zu constants", self->count);
    NN_TRY(make_reply(request, self->count, error));
    const nn_digest *given = (const void *)request->payload->data;
    nn_hasher hasher;
    nn_hasher_init(&hasher, &self->key);
    for (size_t i = 0; i < self->count; i++) {
        slot *each = &self->slots[i];
        if (each->candidate && !each->held) {
            nn_digest proof;
            NN_TRY(prove(&hasher, each->candidate, &request->job.control, &proof, error));
            if (nn_compare_digests(&proof, &given[i]) == 0)
                each->held = each->candidate;
            else
                archive_release(each->candidate);
            each->candidate = NULL;
        }
        request->reply_payload->data[i] = each->held != NULL;
    }
    return 0;
}

/* Gives the sizes of the constants that the payload holds: the first that are not yet held. */
static int list_sizes(const nnd_constants *self, size_t payload_bytes, size_t *sizes, size_t *count,
                      nn_error *error) {
    size_t end = 0;
    for (size_t i = 0; i < self->count && end < payload_bytes; i++)
        if (!self->slots[i].held)
            end = nn_align_tensor(end) + (sizes[(*count)++] = self->slots[i].size);
    if (*count && end == payload_bytes) return 0;
    return BAD_DATA(error, "the payload's %zu bytes do not end with one of the missing constants",
                    payload_bytes);
}

static int upload(nnd_request *request, nn_error *error) {
    nnd_constants *self = request->subject;
    size_t *sizes = calloc(self->count, sizeof *sizes), count = 0;
    const nnd_constant **added = calloc(self->count, sizeof(nnd_constant *));
    int code = sizes && added ? list_sizes(self, payload_size(request), sizes, &count, error)
                              : nn_out_of_memory(error);
    const char *directory = request->client->service->options.engine.scratch_directory;
    if (!code) code = archive_add(request->payload, sizes, count, directory, added, error);
    for (size_t i = 0, next = 0; !code && next < count; i++)
        if (!self->slots[i].held) self->slots[i].held = added[next++];
    free(sizes);
    free((void *)added);
    return code;
}

static int fill(nnd_request *request, nn_error *error) {
    nnd_constants *self = request->subject;
    if (atomic_exchange(&self->is_busy, true))
        return nn_fail(error, ANEURALNETWORKS_BAD_STATE,
                       "an earlier claim or upload of these constants is not yet answered");
    int code = (request->method == NN_CONSTANTS_CLAIM ? claim : upload)(request, error);
    self->is_busy = false;
    return code;
}

static int defer(nnd_request *request, request_handler *work, nn_error *error) {
    uint32_t priority = NN_PRIORITY_MEDIUM;
    NN_TRY(nn_json_get_word(request->params, "priority", nn_priority_words, &priority, error));
    return request_defer(request, priority, work, error);
}

int constants_create(nnd_request *request, nn_error *error) {
    return defer(request, create, error);
}

int constants_fill(nnd_request *request, nn_error *error) {
    NN_TRY(client_find_named(request->client, request->params, OBJECT_CONSTANTS, &request->subject,
                             error));
    return defer(request, fill, error);
}

int constants_get(const nnd_constants *self, uint32_t index, const nnd_constant **constant,
                  nn_error *error) {
    if (!self) return BAD_DATA(error, "\"constant\" needs the model's \"constants\"");
    *constant = index < self->count ? self->slots[index].held : NULL;
    return *constant ? 0 : BAD_DATA(error, "constant %u was neither claimed nor uploaded", index);
}

bool constants_are_in_files(const nnd_constants *self) {
    for (size_t i = 0; i < self->count; i++) {
        const nnd_constant *held = self->slots[i].held;
        if (!held || !held->in_file) return false;
    }
    return true;
}
