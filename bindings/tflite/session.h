/* The memory and the failures of one import.
 *
 * An import owns all that it allocates until it ends, so a failure can simply unwind to the nearest
 * tfl_attempt. That keeps the reader's bounds checks and the lowerings free of error plumbing. */
#pragma once

#include <setjmp.h>

#include "runtime/model/error.h"

typedef struct tfl_block tfl_block;

typedef struct tfl_session {
    tfl_block *blocks;
    size_t budget; /* Bytes that may still be allocated. It bounds the work too. */
    jmp_buf *handler;
    nn_error error;
    bool fatal; /* The failure concerns the whole file, not one operator. */
} tfl_session;

/* Runs `work`; false if it failed, with session->error saying why. */
bool tfl_attempt(tfl_session *session, void (*work)(void *context), void *context);

/* Something that the file may well mean, but that cannot be imported. */
_Noreturn void tfl_refuse(tfl_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The file contradicts its format. */
_Noreturn void tfl_damaged(tfl_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Unwinds with the failure that session->error already holds. */
_Noreturn void tfl_unwind(tfl_session *session);

/* Zeroed, and aligned for any type. */
void *tfl_allocate(tfl_session *session, size_t count, size_t size);
void *tfl_duplicate(tfl_session *session, const void *data, size_t count, size_t size);
void tfl_end_session(tfl_session *session);
