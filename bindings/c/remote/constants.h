/* Gives a daemon the large constants of a model and its subgraphs: each once, and none that the
 * daemon already has. */
#pragma once

#include "bindings/c/remote/link.h"

/* Zero-initialized, it is empty. */
typedef struct nn_constant_list {
    struct nn_listed_constant *items;
    size_t count, capacity;
    uint32_t handle; /* The daemon's, once sent. The caller releases it, and frees `items`. */
} nn_constant_list;

int nn_list_constants(nn_constant_list *list, const nn_model *model, nn_error *error);
/* Empties a list that is too small to repay the round trips. */
int nn_send_constants(nn_constant_list *list, nn_link *link, const char *priority,
                      const nn_control *control, nn_error *error);
/* Once sent: whether the daemon has the operand's value, and under which number. */
bool nn_find_constant(const nn_constant_list *list, const nn_operand *operand, uint32_t *index);
