/* A recipe says how a step wants its constants packed. Equal recipes for equal constants share one
 * packing, so a recipe must name all that its bytes depend on, and should name nothing else. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/weights/digest.h"

/* `sources` has the data of each, or NULL if it is omitted. `weights` is aligned, and zeroed when
 * the sources are constant. */
typedef void nn_pack_function(const void *context, const void *const *sources, void *weights);

/* It lasts as long as the graph, as `context` must. */
typedef struct nn_recipe {
    nn_pack_function *pack; /* NULL for the one source's bytes as they are. */
    const void *context;
    size_t bytes;
    nn_value **sources;
    size_t source_count;
    uintptr_t *notes;
    size_t note_count, note_capacity;
    size_t winograd_bytes; /* What a transform adds to the weights' size, for reports. */
} nn_recipe;

/* The function, the size, and the sources' types, shapes and contents need no note. */
nn_recipe *nn_recipe_create(nn_graph *graph, nn_pack_function *pack, const void *context,
                            size_t bytes, nn_value *const *sources, size_t source_count);
/* For a table that depends on its notes alone. */
static inline nn_recipe *nn_table_recipe(nn_graph *graph, nn_pack_function *pack,
                                         const void *context, size_t bytes) {
    return nn_recipe_create(graph, pack, context, bytes, &(nn_value *){NULL}, 0);
}
void nn_recipe_note(nn_graph *graph, nn_recipe *recipe, const uintptr_t *words, size_t count);

/* NN_NOTE(graph, recipe, (uintptr_t)kernel, layer->groups); */
#define NN_NOTE(graph, recipe, ...)                                                                \
    nn_recipe_note(graph, recipe, (const uintptr_t[]){__VA_ARGS__},                                \
                   NN_COUNT(((const uintptr_t[]){__VA_ARGS__})))

/* Both borrow constants, which the caller returns. */
nn_digest nn_recipe_key(nn_graph *graph, const nn_recipe *recipe);
void nn_recipe_pack(nn_graph *graph, const nn_recipe *recipe, void *weights);
