#include "runtime/compiler/constants.h"

#include <string.h>

#include "runtime/compiler/compute_node.h"
#include "runtime/weights/pages.h"

enum {
    LONGEST_DERIVATION = 32, /* Bounds the recursion. Longer ones are computed in every plan. */
    MOST_RECOMPUTATIONS = 4, /* What more operations than this read is kept once computed. */
};

/* The bytes of a large constant: a model's, or one result of an operation on other constants. */
typedef struct nn_constant {
    const void *stored;
    nn_keeper *keeper;
    size_t size;
    const nn_node *operation;
    uint32_t output, depth, readers;
    const void *data; /* While it is lent, or for good. */
    bool is_lent, lasts, has_digest;
    struct nn_constant *next_lent;
    nn_digest digest;
} constant;

typedef struct nn_file_read {
    const nn_keeper *keeper;
    struct nn_file_read *earlier;
} file_read;

static bool maps_file(const nn_keeper *keeper) {
    return keeper && keeper->mapping;
}

static void note_reading(nn_graph *graph, const nn_keeper *keeper) {
    file_read **latest = &graph->constants->files_read;
    if (!maps_file(keeper) || (*latest && (*latest)->keeper == keeper)) return;
    file_read *added = nn_graph_allocate(graph, 1, sizeof *added);
    *added = (file_read){keeper, *latest};
    *latest = added;
}

void nn_leave_files(const nn_constant_work *work) {
    for (const file_read *file = work->files_read; file; file = file->earlier)
        nn_keeper_drop_pages(file->keeper, file->keeper->mapping, file->keeper->mapping_size);
}

/* A page fault for each would cost a later plan more than all else that it does. */
static void *copy_small(nn_graph *graph, const void *data, size_t size, const nn_keeper *keeper) {
    nn_memo *memo = graph->constants->memo;
    nn_digest place = {{(uintptr_t)data, ~size}};
    void *copy = nn_graph_allocate(graph, size, 1);
    if (!maps_file(keeper)) return memcpy(copy, data, size);
    if (nn_memo_recall(memo, place, copy, size)) return copy;
    note_reading(graph, keeper);
    memcpy(copy, data, size);
    nn_graph_require(graph, nn_memo_remember(memo, place, copy, size, graph->error));
    return copy;
}

void nn_set_stored_constant(nn_graph *graph, nn_value *value, const void *data, nn_keeper *keeper) {
    size_t size = nn_tensor_bytes(&value->tensor);
    if (nn_is_small(value)) {
        value->tensor.data = copy_small(graph, data, size, keeper);
        return;
    }
    value->tensor.data = (uintptr_t)data % nn_type(value->tensor.type)->size ? NULL : (void *)data;
    value->constant = nn_graph_allocate(graph, 1, sizeof(constant));
    *value->constant = (constant){data, keeper, size};
}

const nn_node *nn_constant_operation(const nn_value *value) {
    const nn_node *operation = value->constant ? value->constant->operation : NULL;
    return operation && operation->output_count == 1 ? operation : NULL;
}

static void note_loan(nn_graph *graph, constant *lent) {
    if (lent->is_lent) return;
    note_reading(graph, lent->keeper);
    lent->is_lent = true;
    lent->next_lent = graph->constants->lent;
    graph->constants->lent = lent;
}

void nn_return_constants(nn_graph *graph) {
    nn_constant_work *work = graph->constants;
    for (constant *lent; (lent = work->lent); work->lent = lent->next_lent) {
        lent->is_lent = false;
        if (!lent->lasts) lent->data = NULL;
        nn_keeper_drop_pages(lent->keeper, lent->stored, lent->size);
    }
    nn_scratch_reset(&work->loans);
}

static void *take(nn_graph *graph, nn_scratch_pool *pool, size_t count, size_t size) {
    void *room = nn_scratch_take(pool, count, size, graph->error);
    nn_graph_require(graph, !room);
    return room;
}

static void *room_for(nn_graph *graph, constant *lent) {
    lent->lasts |= lent->readers > MOST_RECOMPUTATIONS;
    void *room =
        take(graph, lent->lasts ? &graph->memory : &graph->constants->loans, lent->size, 1);
    note_loan(graph, lent);
    return (void *)(lent->data = room);
}

/* `rooms` has a pointer for each operand, of which the caller sets the outputs'. */
static void compute_into(nn_graph *graph, const nn_node *node, void **rooms) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!(nn_node_input_flags(node, i) & NN_SHAPE_ONLY))
            rooms[i] = (void *)nn_borrow_constant(graph, node->inputs[i]);
    nn_graph_require(graph, nn_control_check(graph->control, graph->error));
    nn_compute_node(graph, node, rooms, &graph->constants->scratch);
}

static void **operand_list(nn_graph *graph, const nn_node *node) {
    return take(graph, &graph->constants->loans, (size_t)node->input_count + node->output_count,
                sizeof(void *));
}

/* With no `room`, the constant keeps its data itself. */
static void derive(nn_graph *graph, const constant *wanted, void *room) {
    const nn_node *node = wanted->operation;
    void **rooms = operand_list(graph, node);
    for (uint32_t i = 0; i < node->output_count; i++)
        rooms[node->input_count + i] =
            room && i == wanted->output ? room : room_for(graph, node->outputs[i]->constant);
    compute_into(graph, node, rooms);
}

const void *nn_borrow_constant(nn_graph *graph, const nn_value *value) {
    constant *wanted = value->constant;
    if (!wanted) return value->tensor.data;
    note_loan(graph, wanted);
    if (value->tensor.data) return value->tensor.data;
    if (!wanted->data && wanted->stored)
        memcpy(room_for(graph, wanted), wanted->stored, wanted->size);
    if (!wanted->data) derive(graph, wanted, NULL);
    return wanted->data;
}

void nn_write_constant(nn_graph *graph, const nn_value *value, void *room) {
    constant *wanted = value->constant;
    const void *data = value->tensor.data ? value->tensor.data
                       : wanted->stored   ? wanted->stored
                                          : wanted->data;
    if (wanted) note_loan(graph, wanted);
    if (data)
        memcpy(room, data, nn_tensor_bytes(&value->tensor));
    else
        derive(graph, wanted, room);
}

static void hash_type(nn_hasher *hasher, const nn_tensor *tensor, uint32_t contents) {
    const nn_channel_quantization *channels = tensor->channels;
    uint32_t facts[7 + NN_MAX_RANK] = {contents,
                                       (uint32_t)tensor->type,
                                       (uint32_t)tensor->zero_point,
                                       channels ? channels->axis : 0,
                                       channels ? channels->count : 0,
                                       tensor->shape.rank};
    memcpy(facts + 6, &tensor->scale, sizeof(uint32_t));
    memcpy(facts + 7, tensor->shape.dims, tensor->shape.rank * sizeof(uint32_t));
    nn_hash(hasher, facts, sizeof facts);
    if (!channels) return;
    nn_hash(hasher, channels->scales, channels->count * sizeof(float));
    nn_hash(hasher, channels->zero_points, channels->count * sizeof(int32_t));
}

static void identify(nn_graph *graph, constant *wanted);

/* Each part says how long it is, so that no two lists hash the same bytes. */
static void hash_values(nn_graph *graph, const void *description, size_t length,
                        nn_value *const *values, size_t count) {
    enum { NO_CONTENTS, BY_BYTES, BY_DIGEST };
    nn_hasher *hasher = &graph->constants->hasher;
    for (size_t i = 0; i < count; i++)
        if (values[i]->constant) identify(graph, values[i]->constant);
    nn_hash(hasher, (size_t[]){length, count}, 2 * sizeof(size_t));
    nn_hash(hasher, description, length);
    for (size_t i = 0; i < count; i++) {
        const nn_tensor *tensor = &values[i]->tensor;
        const constant *large = values[i]->constant;
        hash_type(hasher, tensor, large ? BY_DIGEST : tensor->data ? BY_BYTES : NO_CONTENTS);
        if (large)
            nn_hash(hasher, &large->digest, sizeof large->digest);
        else if (tensor->data)
            nn_hash(hasher, tensor->data, nn_tensor_bytes(tensor));
    }
}

nn_digest nn_digest_constants(nn_graph *graph, const void *description, size_t length,
                              nn_value *const *values, size_t count) {
    hash_values(graph, description, length, values, count);
    return nn_hash_end(&graph->constants->hasher);
}

static nn_digest digest_result(nn_graph *graph, const nn_node *node, uint32_t output) {
    /* Vector kernels may round otherwise than reference code. */
    uintptr_t facts[] = {
        (uintptr_t)node->definition,      (uintptr_t)node->form,  node->output_count, output,
        (uintptr_t)graph->target.kernels, graph->target.precision};
    hash_values(graph, facts, sizeof facts, node->inputs, node->input_count);
    hash_type(&graph->constants->hasher, &node->outputs[output]->tensor, 0);
    return nn_hash_end(&graph->constants->hasher);
}

static void identify(nn_graph *graph, constant *wanted) {
    nn_constant_work *work = graph->constants;
    nn_digest place = {{(uintptr_t)wanted->stored, wanted->size}}, *digest = &wanted->digest;
    if (wanted->has_digest) return;
    wanted->has_digest = true;
    if (wanted->operation) {
        *digest = digest_result(graph, wanted->operation, wanted->output);
    } else if (!nn_memo_recall(work->memo, place, digest, sizeof *digest)) {
        /* No description is this long, so no bytes can pose as one. */
        nn_hash(&work->hasher, &(size_t){SIZE_MAX}, sizeof(size_t));
        nn_hash(&work->hasher, wanted->stored, wanted->size);
        *digest = nn_hash_end(&work->hasher);
        note_loan(graph, wanted);
        nn_graph_require(graph,
                         nn_memo_remember(work->memo, place, digest, sizeof *digest, graph->error));
    }
}

bool nn_constant_satisfies(nn_graph *graph, nn_value *value,
                           bool (*test)(const nn_tensor *tensor)) {
    if (!value->constant) return test(&value->tensor);
    nn_memo *memo = graph->constants->memo;
    nn_digest key = nn_digest_constants(graph, (const void *)&test, sizeof test, &value, 1);
    bool passes;
    if (!nn_memo_recall(memo, key, &passes, sizeof passes)) {
        nn_tensor tensor = value->tensor;
        tensor.data = (void *)nn_borrow_constant(graph, value);
        passes = test(&tensor);
        nn_graph_require(graph, nn_memo_remember(memo, key, &passes, sizeof passes, graph->error));
    }
    nn_return_constants(graph);
    return passes;
}

static void detach(nn_graph *graph, nn_node *node) {
    for (uint32_t i = 0; i < node->output_count; i++) node->outputs[i]->producer = NULL;
    nn_graph_remove(graph, node);
}

void nn_fold_now(nn_graph *graph, nn_node *node) {
    void **rooms = operand_list(graph, node), **results = rooms + node->input_count;
    for (uint32_t i = 0; i < node->output_count; i++)
        results[i] = nn_graph_allocate(graph, nn_tensor_bytes(&node->outputs[i]->tensor), 1);
    compute_into(graph, node, rooms);
    for (uint32_t i = 0; i < node->output_count; i++) node->outputs[i]->tensor.data = results[i];
    nn_return_constants(graph);
    detach(graph, node);
}

/* A small result of large constants is computed for the first plan and remembered for the rest. */
static void recall_small_result(nn_graph *graph, nn_value *value) {
    nn_memo *memo = graph->constants->memo;
    constant *result = value->constant;
    void *data = nn_graph_allocate(graph, result->size, 1);
    identify(graph, result);
    if (!nn_memo_recall(memo, result->digest, data, result->size)) {
        memcpy(data, nn_borrow_constant(graph, value), result->size);
        nn_graph_require(graph,
                         nn_memo_remember(memo, result->digest, data, result->size, graph->error));
    }
    value->tensor.data = data;
}

/* Fills `kept` with the node and its operands as they are now, whatever passes do to them later. */
static void preserve(nn_graph *graph, const nn_node *node, nn_node *kept) {
    size_t count = (size_t)node->input_count + node->output_count;
    nn_value *values = nn_graph_allocate(graph, count, sizeof *values);
    *kept = *node;
    kept->inputs = nn_graph_allocate(graph, count, sizeof(nn_value *));
    kept->outputs = kept->inputs + kept->input_count;
    for (size_t i = 0; i < count; i++) *(kept->inputs[i] = &values[i]) = *node->inputs[i];
}

static void defer(nn_graph *graph, nn_node *node, uint32_t depth) {
    nn_node *kept = nn_graph_allocate(graph, 1, sizeof *kept);
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i]->constant) node->inputs[i]->constant->readers++;
    for (uint32_t i = 0; i < node->output_count; i++) {
        nn_value *output = node->outputs[i];
        output->constant = nn_graph_allocate(graph, 1, sizeof(constant));
        *output->constant = (constant){.size = nn_tensor_bytes(&output->tensor),
                                       .operation = kept,
                                       .output = i,
                                       .depth = depth,
                                       .readers = node->output_count - 1};
    }
    preserve(graph, node, kept);
    for (uint32_t i = 0; i < node->output_count; i++)
        if (nn_is_small(node->outputs[i])) recall_small_result(graph, node->outputs[i]);
    nn_return_constants(graph);
    detach(graph, node);
}

bool nn_fold_constants(nn_graph *graph, nn_node *node) {
    size_t read = 0, written = 0;
    uint32_t depth = 0;
    bool are_small = true;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_value *input = node->inputs[i];
        if (input->tensor.omitted || nn_node_input_flags(node, i) & NN_SHAPE_ONLY) continue;
        if (!nn_is_constant(input)) return false;
        read += nn_tensor_bytes(&input->tensor);
        are_small &= nn_is_small(input);
        if (input->constant && input->constant->depth > depth) depth = input->constant->depth;
    }
    for (uint32_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i]->is_output) return false;
        written += nn_tensor_bytes(&node->outputs[i]->tensor);
        are_small &= nn_is_small(node->outputs[i]);
    }
    if (nn_node_is_view(node)) {
        node->outputs[0]->tensor.data = node->inputs[0]->tensor.data;
        node->outputs[0]->constant = node->inputs[0]->constant;
        detach(graph, node);
        return true;
    }
    if (!node->definition || node->definition->is_random) return false;
    /* Folding that multiplies a constant's size would only move work from the CPU to memory. */
    if (written > 4 * read + (64 << 10) && !nn_node_is(node, NNAPID_DEQUANTIZE_BLOCKS))
        return false;
    if (are_small || depth >= LONGEST_DERIVATION)
        nn_fold_now(graph, node);
    else
        defer(graph, node, depth + 1);
    return true;
}
