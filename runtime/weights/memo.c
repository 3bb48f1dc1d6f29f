#include "runtime/weights/memo.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

bool nn_memo_recall(nn_memo *memo, nn_digest key, void *fact, size_t size) {
    pthread_mutex_lock(&memo->lock);
    nn_digest *const *found = tfind(&key, &memo->facts, nn_compare_digests);
    if (found) memcpy(fact, *found + 1, size);
    pthread_mutex_unlock(&memo->lock);
    return found;
}

int nn_memo_remember(nn_memo *memo, nn_digest key, const void *fact, size_t size, nn_error *error) {
    size_t bytes = sizeof key + size;
    NN_TRY(nn_allowance_take(memo->allowance, bytes, error));
    nn_digest *entry = malloc(bytes), *const *found = NULL;
    bool is_new = false;
    if (entry) {
        *entry = key;
        memcpy(entry + 1, fact, size);
        pthread_mutex_lock(&memo->lock);
        found = tsearch(entry, &memo->facts, nn_compare_digests);
        is_new = found && *found == entry;
        if (is_new) memo->bytes += bytes;
        pthread_mutex_unlock(&memo->lock);
    }
    if (is_new) return 0;
    free(entry);
    nn_allowance_return(memo->allowance, bytes);
    return found ? 0 : nn_out_of_memory(error);
}

void nn_memo_clear(nn_memo *memo) {
    tdestroy(memo->facts, free);
    nn_allowance_return(memo->allowance, memo->bytes);
    memo->facts = NULL;
    memo->bytes = 0;
}
