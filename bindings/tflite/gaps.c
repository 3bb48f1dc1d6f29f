#include "bindings/tflite/gaps.h"

#include <stdio.h>
#include <string.h>

#include "bindings/tflite/schema.h"

enum { MOST_GAPS = 256 };

struct tfl_gap {
    const char *name;
    const char *reason; /* That of its first use. */
    tfl_gap *next;
};

#define NAME_OF(NAME) #NAME,
static const char *const builtin_names[] = {TFL_BUILTINS(NAME_OF)};

void tfl_note_gap(tfl_session *session, tfl_gap **gap, int32_t builtin, const char *custom_name,
                  const char *reason) {
    char name[128];
    if (builtin == TFL_CUSTOM)
        snprintf(name, sizeof name, "custom operator %s", custom_name);
    else if (builtin >= 0 && builtin < TFL_BUILTIN_COUNT)
        snprintf(name, sizeof name, "%s", builtin_names[builtin]);
    else
        snprintf(name, sizeof name, "built-in operator %d", builtin);
    for (uint32_t count = 1; *gap && strcmp((*gap)->name, name) != 0; gap = &(*gap)->next)
        if (++count > MOST_GAPS) return;
    if (!*gap) {
        tfl_gap *added = tfl_allocate(session, 1, sizeof *added);
        added->name = tfl_duplicate(session, name, strlen(name) + 1, 1);
        added->reason = reason ? tfl_duplicate(session, reason, strlen(reason) + 1, 1) : NULL;
        *gap = added;
    }
}

/* False if the list did not fit. */
static bool list_gaps(const tfl_gap *gap, bool with_reasons, char *text, size_t room) {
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

void tfl_describe_gaps(const tfl_gap *gaps, char *text, size_t room) {
    /* The names matter more than the reasons. */
    if (!list_gaps(gaps, true, text, room) && !list_gaps(gaps, false, text, room))
        memcpy(text + room - sizeof "...", "...", sizeof "...");
}
