#include "bindings/tflite/variables.h"

#include <string.h>

#include "runtime/ops/elements.h"

enum { MOST_VARIABLES = 4096 };

tfl_variable *tfl_find_variable(tfl_variables *all, nb_graph *main, const char *name,
                                size_t identity) {
    tfl_variable **end = &all->first;
    for (; *end; end = &(*end)->next)
        if ((*end)->identity == identity && strcmp((*end)->name, name) == 0) return *end;
    if (++all->count > MOST_VARIABLES)
        nb_refuse(main->session, "a model may have at most %d variables", MOST_VARIABLES);
    return *end = nb_duplicate(main->session, &(tfl_variable){name, identity}, 1, sizeof **end);
}

static bool is_all_zero(nb_graph *main, const nb_value *value) {
    if (!value->tensor.data) return false;
    nn_tensor tensor = nb_aligned(main, value);
    for (size_t i = 0, count = nn_element_count(&tensor); i < count; i++)
        if (nn_load(&tensor, i) != 0) return false;
    return true;
}

/* States start at zero, so any other start needs one that tells the first run from the rest. */
static nb_value *has_run(tfl_variables *all, nb_graph *main) {
    if (all->has_run) return all->has_run;
    tfl_variable *flag = tfl_find_variable(all, main, "has_run", SIZE_MAX);
    flag->input = flag->first = nb_input(main, &(nn_tensor){NN_BOOL8, {1, {1}}});
    flag->latest = nb_number(main, flag->input, 1);
    return all->has_run = nb_reshape(main, flag->input, (nn_shape){0});
}

static void start(tfl_variables *all, nb_graph *main, tfl_variable *variable,
                  const nb_value *like) {
    if (variable->input) return;
    nb_value *initial = variable->initial;
    nn_tensor tensor = like->tensor;
    tfl_require_simple(main, like);
    tensor.shape = nb_shape(main, initial ? initial : like);
    variable->first = variable->input = tfl_relabel(main, nb_input(main, &tensor), like);
    if (!initial || is_all_zero(main, initial)) return;
    nb_value *chosen =
        nb_select(main, has_run(all, main), variable->input, tfl_convert(main, initial, like));
    variable->first = tfl_relabel(main, chosen, like);
}

nb_value *tfl_read_variable(tfl_variables *all, nb_graph *main, tfl_variable *variable,
                            const nb_value *like) {
    if (variable->latest) return variable->latest;
    start(all, main, variable, like);
    return variable->first;
}

static void add_state(file_reading *reading, const tfl_variable *variable) {
    nb_graph *main = reading->graph;
    nb_value *next =
        tfl_convert(main, variable->latest ? variable->latest : variable->first, variable->input);
    file_add_state(reading, tfl_port(variable->name, variable->input),
                   nb_reshape(main, next, variable->input->tensor.shape));
}

void tfl_add_states(tfl_variables *all, file_reading *reading) {
    bool *is_added = nb_allocate(&reading->session, (size_t)all->count + 1, sizeof *is_added);
    size_t index = 0;
    for (const tfl_variable *each = all->first; each; each = each->next, index++) {
        is_added[index] = each->input != NULL;
        if (is_added[index]) add_state(reading, each);
    }
    if (reading->signature_count < 2) return;
    /* Another signature may read what this one only writes, or must find initialized. */
    for (tfl_variable *each = all->first; each; each = each->next)
        if (each->latest || each->initial)
            start(all, reading->graph, each, each->initial ? each->initial : each->latest);
    index = 0;
    for (const tfl_variable *each = all->first; each; each = each->next, index++)
        if (each->input && !is_added[index]) add_state(reading, each);
}
