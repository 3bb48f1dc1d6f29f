/* The list of everything that a model needs and that cannot run. */
#include <stdio.h>
#include <string.h>

#include "bindings/file/reading.h"

enum { MOST_GAPS = 256 };

typedef struct file_gap {
    const char *name;
    const char *reason; /* That of its first use. */
    struct file_gap *next;
} file_gap;

void file_note_gap(file_reading *reading, const char *name, const char *reason) {
    nb_session *session = &reading->session;
    file_gap **gap = &reading->gaps;
    for (uint32_t count = 1; *gap && strcmp((*gap)->name, name) != 0; gap = &(*gap)->next)
        if (++count > MOST_GAPS) return;
    if (*gap) return;
    file_gap *added = nb_allocate(session, 1, sizeof *added);
    added->name = nb_duplicate(session, name, strlen(name) + 1, 1);
    added->reason = reason ? nb_duplicate(session, reason, strlen(reason) + 1, 1) : NULL;
    *gap = added;
}

/* False if the list did not fit. */
static bool list_gaps(const file_gap *gap, bool with_reasons, char *text, size_t room) {
    size_t used = (size_t)snprintf(text, room, "the model needs what nnapid cannot run: ");
    for (; gap && used < room; gap = gap->next) {
        const char *separator = gap->next ? ", " : "";
        if (gap->reason && with_reasons)
            used += (size_t)snprintf(text + used, room - used, "%s (%s)%s", gap->name, gap->reason,
                                     separator);
        else
            used += (size_t)snprintf(text + used, room - used, "%s%s", gap->name, separator);
    }
    return used < room;
}

void file_describe_gaps(const file_reading *reading, char *text, size_t room) {
    /* The names matter more than the reasons. */
    if (!list_gaps(reading->gaps, true, text, room) && !list_gaps(reading->gaps, false, text, room))
        memcpy(text + room - sizeof "...", "...", sizeof "...");
}
