/* What a model carries from one run to the next: resource variables, and recurrent layers' tensors.
 * Each becomes an input and an output of the entry. */
#pragma once

#include "bindings/tflite/values.h"

typedef struct tfl_variable {
    const char *name;
    size_t identity;   /* Where the file declares a variable tensor; 0 for a resource variable. */
    nb_value *initial; /* What the file's initializer assigns; may be NULL. */
    nb_value *input;   /* The state that brings its value in; NULL until something needs it. */
    nb_value *first;   /* Its value when a run starts, once it has an input. */
    nb_value *latest;  /* NULL until it is assigned. */
    struct tfl_variable *next;
} tfl_variable;

typedef struct tfl_variables {
    tfl_variable *first;
    uint32_t count;
    nb_value *has_run; /* A state that is false on the first run; NULL if not needed. */
} tfl_variables;

/* Adds it if it is new. `main` is the entry's graph, here and below. */
tfl_variable *tfl_find_variable(tfl_variables *all, nb_graph *main, const char *name,
                                size_t identity);
/* Its present value. If it has none yet, it has the type and shape of `like`. */
nb_value *tfl_read_variable(tfl_variables *all, nb_graph *main, tfl_variable *variable,
                            const nb_value *like);
void tfl_add_states(tfl_variables *all, file_reading *reading);
