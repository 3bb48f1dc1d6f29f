#include "bindings/c/remote/constants.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/weights/pages.h"
#include "server/protocol/constants.h"

enum {
    SMALLEST_CONSTANT = NN_SAMPLE_BYTES,
    SMALLEST_LIST = 1 << 20,
    /* The daemon holds one upload at a time in memory, and makes a file of each. */
    USUAL_UPLOAD = 16 << 20,
};

typedef struct nn_listed_constant {
    const void *data;
    size_t size;
    const nn_keeper *keeper;
    bool is_held;
} listed;

typedef struct sender {
    nn_constant_list *list;
    nn_link *link;
    const char *priority;
    const nn_control *control;
    nn_error *error;
} sender;

static listed describe(const nn_operand *operand) {
    bool is_constant = operand->lifetime == NN_CONSTANT;
    return (listed){operand->tensor.data, is_constant ? nn_tensor_bytes(&operand->tensor) : 0,
                    operand->keeper};
}

int nn_list_constants(nn_constant_list *list, const nn_model *model, nn_error *error) {
    for (uint32_t i = 0; i < model->operand_count; i++) {
        listed constant = describe(&model->operands[i]);
        if (constant.size < SMALLEST_CONSTANT) continue;
        if (list->count == list->capacity) {
            listed *items = reallocarray(list->items, 2 * list->count + 64, sizeof *items);
            if (!items) return nn_out_of_memory(error);
            list->items = items, list->capacity = 2 * list->count + 64;
        }
        list->items[list->count++] = constant;
    }
    return 0;
}

static int by_place(const void *a, const void *b) {
    const listed *first = a, *second = b;
    if (first->data != second->data)
        return (uintptr_t)first->data < (uintptr_t)second->data ? -1 : 1;
    return (first->size > second->size) - (first->size < second->size);
}

/* Gives the bytes that are left. */
static size_t remove_repeats(nn_constant_list *list) {
    size_t kept = 0, bytes = 0;
    if (list->count) qsort(list->items, list->count, sizeof(listed), by_place);
    for (size_t i = 0; i < list->count; i++) {
        if (kept && by_place(&list->items[kept - 1], &list->items[i]) == 0) continue;
        list->items[kept++] = list->items[i];
        bytes += list->items[i].size;
    }
    list->count = kept;
    return bytes;
}

bool nn_find_constant(const nn_constant_list *list, const nn_operand *operand, uint32_t *index) {
    listed wanted = describe(operand);
    const listed *found =
        list->count ? bsearch(&wanted, list->items, list->count, sizeof wanted, by_place) : NULL;
    if (found) *index = (uint32_t)(found - list->items);
    return found;
}

static void drop_pages(const listed *constant) {
    nn_keeper_drop_pages(constant->keeper, constant->data, constant->size);
}

/* The caller clears the exchange. */
static int call(const sender *self, nn_exchange *exchange, size_t reply_length) {
    exchange->params = self->list->handle ? nn_params_with("constants", self->list->handle)
                                          : json_object_new_object();
    exchange->control = self->control;
    nn_json_put_text(exchange->params, "priority", self->priority);
    NN_TRY(nn_link_call(self->link, exchange, self->error));
    if (exchange->reply.length == reply_length) return 0;
    return nn_fail(self->error, ANEURALNETWORKS_OP_FAILED,
                   "the daemon answered %s with %zu bytes, not %zu",
                   nn_method_name(exchange->method), exchange->reply.length, reply_length);
}

/* `answer` is a key, and then a byte for each constant that tells whether to prove it. */
static int claim(const sender *self, const unsigned char *answer) {
    const nn_constant_list *list = self->list;
    const unsigned char *has_candidate = answer + sizeof(nn_hasher_key);
    if (!memchr(has_candidate, 1, list->count)) return 0;
    nn_digest *proofs = calloc(list->count, sizeof *proofs);
    if (!proofs) return nn_out_of_memory(self->error);
    nn_hasher hasher;
    nn_hasher_init(&hasher, (const nn_hasher_key *)answer);
    for (size_t i = 0; i < list->count && !nn_control_stopped(self->control); i++) {
        if (!has_candidate[i]) continue;
        nn_hash(&hasher, list->items[i].data, list->items[i].size);
        proofs[i] = nn_hash_end(&hasher);
        drop_pages(&list->items[i]);
    }
    struct iovec payload = {proofs, list->count * sizeof *proofs};
    nn_exchange exchange = {NN_CONSTANTS_CLAIM, .payload = &payload, 1};
    int code = call(self, &exchange, list->count);
    for (size_t i = 0; !code && i < list->count; i++)
        list->items[i].is_held = exchange.reply.payload[i];
    nn_exchange_clear(&exchange);
    free(proofs);
    return code;
}

static int offer_and_claim(const sender *self) {
    nn_constant_list *list = self->list;
    nn_constant_offer *offers = calloc(list->count, sizeof *offers);
    if (!offers) return nn_out_of_memory(self->error);
    for (size_t i = 0; i < list->count; i++) {
        offers[i] = nn_offer_of(list->items[i].data, list->items[i].size);
        drop_pages(&list->items[i]);
    }
    struct iovec payload = {offers, list->count * sizeof *offers};
    nn_exchange exchange = {NN_CONSTANTS_CREATE, .payload = &payload, 1};
    int code = call(self, &exchange, sizeof(nn_hasher_key) + list->count);
    if (!code) code = nn_json_require(exchange.result, "handle", self->error);
    if (!code) code = nn_json_get_index(exchange.result, "handle", &list->handle, self->error);
    if (!code) code = claim(self, exchange.reply.payload);
    nn_exchange_clear(&exchange);
    free(offers);
    return code;
}

/* Uploads some of the missing constants from `*next` on. `parts` has room for two each. */
static int upload_some(const sender *self, size_t *next, struct iovec *parts) {
    static const char zeros[NN_TENSOR_ALIGNMENT];
    const listed *items = self->list->items;
    nn_exchange exchange = {NN_CONSTANTS_UPLOAD, .payload = parts};
    size_t first = *next;
    for (size_t size = 0; *next < self->list->count && size < USUAL_UPLOAD; ++*next) {
        const listed *each = &items[*next];
        if (each->is_held) continue;
        size_t padding = nn_align_tensor(size) - size;
        if (padding) parts[exchange.payload_parts++] = (struct iovec){(void *)zeros, padding};
        parts[exchange.payload_parts++] = (struct iovec){(void *)each->data, each->size};
        size += padding + each->size;
    }
    int code = exchange.payload_parts ? call(self, &exchange, 0) : 0;
    nn_exchange_clear(&exchange);
    for (size_t i = first; i < *next; i++) drop_pages(&items[i]);
    return code;
}

int nn_send_constants(nn_constant_list *list, nn_link *link, const char *priority,
                      const nn_control *control, nn_error *error) {
    if (remove_repeats(list) < SMALLEST_LIST) list->count = 0;
    if (!list->count) return 0;
    const sender self = {list, link, priority, control, error};
    NN_TRY(offer_and_claim(&self));
    struct iovec *parts = calloc(list->count, 2 * sizeof *parts);
    int code = parts ? 0 : nn_out_of_memory(error);
    for (size_t next = 0; !code && next < list->count;) code = upload_some(&self, &next, parts);
    free(parts);
    return code;
}
