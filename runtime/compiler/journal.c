#include "runtime/compiler/journal.h"

#include <string.h>

#include "runtime/model/sparing.h"

typedef struct nn_journal_entry {
    struct nn_journal_entry *earlier;
    nn_stripes stripes;
    bool was_zeros; /* As the unused part of a cache is, which then takes no room here. */
    unsigned char bytes[];
} entry;

int nn_journal_save(nn_journal *journal, nn_stripes stripes, nn_error *error) {
    if (!journal) return 0;
    bool is_zeros = true;
    for (size_t i = 0; i < stripes.count && is_zeros; i++)
        is_zeros = nn_is_all_zeros(stripes.first + i * stripes.stride, stripes.length);
    size_t saved = is_zeros ? 0 : stripes.count;
    entry *made =
        nn_scratch_take(&journal->memory, 1, sizeof *made + saved * stripes.length, error);
    if (!made) return error->code;
    *made = (entry){journal->latest, stripes, is_zeros};
    for (size_t i = 0; i < saved; i++)
        memcpy(made->bytes + i * stripes.length, stripes.first + i * stripes.stride,
               stripes.length);
    journal->latest = made;
    return 0;
}

void nn_journal_restore(nn_journal *journal) {
    for (const entry *each = journal->latest; each; each = each->earlier) {
        nn_stripes stripes = each->stripes;
        for (size_t i = 0; i < stripes.count; i++)
            if (each->was_zeros)
                memset(stripes.first + i * stripes.stride, 0, stripes.length);
            else
                memcpy(stripes.first + i * stripes.stride, each->bytes + i * stripes.length,
                       stripes.length);
    }
    nn_journal_forget(journal);
}

void nn_journal_forget(nn_journal *journal) {
    journal->latest = NULL;
    nn_scratch_reset(&journal->memory);
}
