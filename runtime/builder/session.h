/* The memory and the failures of building one module.
 *
 * A session owns all that it allocates until it ends, so a failure can simply unwind to the nearest
 * nb_attempt. That keeps a reader's bounds checks and its lowerings free of error plumbing. */
#pragma once

#include <setjmp.h>

#include "runtime/model/model.h"

typedef struct nb_block nb_block;

typedef struct nb_session {
    nb_block *blocks;
    struct nb_holding *holdings;
    size_t budget; /* Bytes that may still be allocated. It bounds the work too. */
    jmp_buf *handler;
    nn_error error;
    bool fatal; /* The failure concerns the whole file, not one operator. */
} nb_session;

/* Runs `work`; false if it failed, with session->error saying why. */
bool nb_attempt(nb_session *session, void (*work)(void *context), void *context);

/* Something that the file may well mean, but that cannot be imported. */
_Noreturn void nb_refuse(nb_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The file contradicts its format. */
_Noreturn void nb_damaged(nb_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Unwinds with the failure that session->error already holds. */
_Noreturn void nb_unwind(nb_session *session);
/* Unwinds if `result` is a failure, which session->error describes. */
static inline void nb_check(nb_session *session, int result) {
    if (result) nb_unwind(session);
}

/* Counts memory that is taken elsewhere against the budget. */
void nb_charge(nb_session *session, size_t count, size_t size);
/* Takes over a reference until the session ends, and gives it. NULL means that memory ran out. */
nn_keeper *nb_hold(nb_session *session, nn_keeper *keeper);
/* Zeroed, and aligned for any type. */
void *nb_allocate(nb_session *session, size_t count, size_t size);
void *nb_duplicate(nb_session *session, const void *data, size_t count, size_t size);
void nb_end_session(nb_session *session);
