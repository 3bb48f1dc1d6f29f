/* What steps have overwritten in place, so that it can be put back. One thread uses a journal. */
#pragma once

#include "runtime/model/scratch.h"

/* `count` runs of `length` bytes, which start `stride` bytes apart. */
typedef struct nn_stripes {
    unsigned char *first;
    size_t length, stride, count;
} nn_stripes;

/* Zero-initialized, it is empty and has no limit. */
typedef struct nn_journal {
    nn_scratch_pool memory;
    struct nn_journal_entry *latest;
} nn_journal;

/* Call it before changing the bytes. It accepts a NULL journal. */
int nn_journal_save(nn_journal *journal, nn_stripes stripes, nn_error *error);
/* Both leave it empty. */
void nn_journal_restore(nn_journal *journal);
void nn_journal_forget(nn_journal *journal);
