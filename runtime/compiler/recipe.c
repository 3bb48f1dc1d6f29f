#include "runtime/compiler/recipe.h"

#include <string.h>

#include "runtime/compiler/constants.h"

nn_recipe *nn_recipe_create(nn_graph *graph, nn_pack_function *pack, const void *context,
                            size_t bytes, nn_value *const *sources, size_t source_count) {
    size_t list_size = source_count * sizeof(nn_value *);
    nn_recipe *recipe = nn_graph_allocate(graph, 1, sizeof *recipe + list_size);
    *recipe = (nn_recipe){pack, context, bytes,
                          memcpy(recipe + 1, (const void *)sources, list_size), source_count};
    NN_NOTE(graph, recipe, (uintptr_t)pack, bytes);
    return recipe;
}

void nn_recipe_note(nn_graph *graph, nn_recipe *recipe, const uintptr_t *words, size_t count) {
    size_t used = recipe->note_count;
    if (used + count > recipe->note_capacity) {
        recipe->note_capacity = 2 * (used + count) + 20;
        uintptr_t *notes = nn_graph_allocate(graph, recipe->note_capacity, sizeof *notes);
        recipe->notes = used ? memcpy(notes, recipe->notes, used * sizeof *notes) : notes;
    }
    memcpy(recipe->notes + used, words, count * sizeof *words);
    recipe->note_count += count;
}

nn_digest nn_recipe_key(nn_graph *graph, const nn_recipe *recipe) {
    return nn_digest_constants(graph, recipe->notes, recipe->note_count * sizeof *recipe->notes,
                               recipe->sources, recipe->source_count);
}

void nn_recipe_pack(nn_graph *graph, const nn_recipe *recipe, void *weights) {
    if (!recipe->pack) {
        nn_write_constant(graph, recipe->sources[0], weights);
        return;
    }
    const void **sources = nn_graph_allocate(graph, recipe->source_count, sizeof(void *));
    for (size_t i = 0; i < recipe->source_count; i++)
        sources[i] = nn_borrow_constant(graph, recipe->sources[i]);
    recipe->pack(recipe->context, sources, weights);
}
