/* Remembers small facts about large constants, so that no later plan has to read those again. Any
 * thread may use a memo. */
#pragma once

#include <pthread.h>

#include "runtime/model/control.h"
#include "runtime/weights/digest.h"

/* Zero-initialized, it is empty and has no limit. */
typedef struct nn_memo {
    nn_allowance *allowance;
    pthread_mutex_t lock;
    void *facts; /* A search tree. */
    size_t bytes;
} nn_memo;

/* Copies the fact, if it is known. A key's fact always has the same size. */
bool nn_memo_recall(nn_memo *memo, nn_digest key, void *fact, size_t size);
int nn_memo_remember(nn_memo *memo, nn_digest key, const void *fact, size_t size, nn_error *error);
/* Only while no other thread uses it. */
void nn_memo_clear(nn_memo *memo);
