#include "runtime/compiler/storage.h"

/* Values that share memory form a tree whose root has the place. */
typedef struct nn_value_storage {
    struct nn_value_storage *parent;
    size_t offset; /* Within the parent. */
    size_t size;
    nn_place place;
    nn_block *block;
} storage;

static storage *storage_of(nn_graph *graph, nn_value *value) {
    if (value->storage) return value->storage;
    value->storage = nn_graph_allocate(graph, 1, sizeof(storage));
    value->storage->size = nn_tensor_bytes(&value->tensor);
    if (value->is_input || value->is_output)
        value->storage->place.base = NN_BASE_EXTERNAL + value->external_index;
    else if (!nn_is_constant(value) && !value->tensor.omitted)
        value->storage->place.base = NN_BASE_ARENA;
    return value->storage;
}

nn_place *nn_constant_place(nn_graph *graph, nn_value *value) {
    return &storage_of(graph, value)->place;
}

/* Leaves `member` directly under its root, so that its offset is from there. */
static storage *root_of(storage *member) {
    storage *root = member;
    size_t offset = 0;
    for (; root->parent; root = root->parent) offset += root->offset;
    while (member != root) {
        storage *parent = member->parent;
        size_t rest = offset - member->offset;
        member->parent = root, member->offset = offset;
        member = parent, offset = rest;
    }
    return root;
}

/* The value's root, if it is in the arena and the value fills it. */
static storage *whole_arena_root(nn_graph *graph, nn_value *value) {
    storage *own = storage_of(graph, value), *root = root_of(own);
    return root->place.base == NN_BASE_ARENA && root->size == own->size ? root : NULL;
}

/* Returns whether every input now lies where the step would have copied it. */
static bool share_with_copy(nn_graph *graph, const nn_node *node) {
    storage *output = storage_of(graph, node->outputs[0]);
    uint32_t count = node->step.copied_inputs, shared = 0;
    if (count == 1 && output->place.base == NN_BASE_ARENA && !nn_is_constant(node->inputs[0])) {
        output->parent = storage_of(graph, node->inputs[0]);
        return true;
    }
    size_t offset = 0;
    for (uint32_t i = 0; i < count; offset += node->inputs[i++]->storage->size) {
        storage *root = whole_arena_root(graph, node->inputs[i]);
        if (!root || root == output) continue;
        root->parent = output, root->offset = offset;
        shared++;
    }
    return shared == count;
}

static size_t find_lifetimes(nn_graph *graph, nn_block *blocks) {
    size_t count = 0;
    uint32_t step = 0;
    for (nn_node *node = graph->first; node; node = node->next, step++)
        for (uint32_t i = 0; i < node->input_count + node->output_count; i++) {
            storage *root = root_of(storage_of(graph, node->inputs[i]));
            if (root->place.base != NN_BASE_ARENA) continue;
            if (!root->block) {
                root->block = &blocks[count++];
                *root->block = (nn_block){nn_round_up(root->size, NN_ALIGNMENT), step};
            }
            root->block->last_step = step;
        }
    return count;
}

static bool may_overwrite(const nn_node *node, uint32_t input) {
    return input < 32 && node->step.overwritable_inputs >> input & 1;
}

static void overwrite_dead_input(nn_graph *graph, const nn_node *node, uint32_t step) {
    storage *output = whole_arena_root(graph, node->outputs[0]);
    if (!output || output->block->first_step != step) return;
    for (uint32_t i = 0; i < node->input_count; i++) {
        storage *root = may_overwrite(node, i) ? whole_arena_root(graph, node->inputs[i]) : NULL;
        if (!root || root->size != output->size || root->block->last_step != step) continue;
        bool is_safe = true;
        for (uint32_t j = 0; j < node->input_count; j++) {
            storage *other = node->inputs[j]->storage;
            if (root_of(other) == root)
                is_safe &= may_overwrite(node, j) && other->size == root->size;
        }
        if (!is_safe) continue;
        root->block->last_step = output->block->last_step;
        *output->block = (nn_block){0, step, step};
        output->parent = root;
        return;
    }
}

nn_arena_size nn_assign_storage(nn_graph *graph) {
    size_t values = 0;
    for (nn_node *node = graph->first; node; node = node->next) {
        values += node->output_count;
        if (node->step.copied_inputs && share_with_copy(graph, node)) nn_graph_remove(graph, node);
    }
    nn_block *blocks = nn_graph_allocate(graph, values, sizeof *blocks);
    size_t count = find_lifetimes(graph, blocks);
    uint32_t step = 0;
    for (nn_node *node = graph->first; node; node = node->next, step++)
        if (node->step.overwritable_inputs) overwrite_dead_input(graph, node, step);
    nn_arena_size size;
    nn_graph_require(graph, nn_plan_memory(blocks, count, &graph->memory, &size, graph->error));
    return size;
}

nn_place nn_place_of(const nn_value *value) {
    const storage *root = root_of(value->storage);
    size_t offset = value->storage == root ? 0 : value->storage->offset;
    return (nn_place){root->place.base, offset + (root->block ? root->block->offset : 0)};
}
