/* IF and WHILE. A body may read any value of an enclosing graph: a
 * constant stays one, and the rest are passed in for it. */
#pragma once

#include "runtime/builder/graph.h"

/* Writes a body into `graph` and gives its results. It may be called several times. */
typedef nb_values nb_body(nb_graph *graph, nb_values arguments, void *context);

/* `condition` is one BOOL8. If it is a constant, the chosen body is written into `graph` itself.
 * The bodies get no arguments, and their results agree in number and type. */
nb_values nb_if(nb_graph *graph, nb_value *condition, nb_body *then, nb_body *otherwise,
                void *context);

/* While `test` gives true, as one BOOL8, `step` turns the values into their next ones. Their shapes
 * may change from turn to turn. Gives the last values. */
nb_values nb_while(nb_graph *graph, nb_values initial, nb_body *test, nb_body *step, void *context);
