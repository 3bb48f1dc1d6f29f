#include "runtime/builder/session.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct nb_block {
    nb_block *next;
    max_align_t data[];
};

typedef struct nb_holding {
    nn_keeper *keeper;
    struct nb_holding *next;
} nb_holding;

bool nb_attempt(nb_session *session, void (*work)(void *context), void *context) {
    jmp_buf handler;
    jmp_buf *outer = session->handler;
    session->handler = &handler;
    if (setjmp(handler)) {
        session->handler = outer;
        return false;
    }
    work(context);
    session->handler = outer;
    return true;
}

void nb_unwind(nb_session *session) {
    session->fatal |= session->error.code == ANEURALNETWORKS_OUT_OF_MEMORY;
    longjmp(*session->handler, 1);
}

static void record(nb_session *session, const char *format, va_list arguments) {
    session->error.code = ANEURALNETWORKS_BAD_DATA;
    vsnprintf(session->error.message, sizeof session->error.message, format, arguments);
}

void nb_refuse(nb_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(session, format, arguments);
    va_end(arguments);
    nb_unwind(session);
}

void nb_damaged(nb_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(session, format, arguments);
    va_end(arguments);
    nn_add_context(&session->error, "the model is truncated or damaged");
    session->fatal = true;
    nb_unwind(session);
}

static _Noreturn void run_out(nb_session *session) {
    nn_out_of_memory(&session->error);
    nb_unwind(session);
}

void nb_charge(nb_session *session, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(nb_block), &bytes) || bytes > session->budget) {
        session->fatal = true;
        nb_refuse(session, "the model expands to more than a file of its size may");
    }
    session->budget -= bytes;
}

nn_keeper *nb_hold(nb_session *session, nn_keeper *keeper) {
    nb_holding *holding = keeper ? malloc(sizeof *holding) : NULL;
    if (!holding) {
        nn_keeper_release(keeper);
        run_out(session);
    }
    *holding = (nb_holding){keeper, session->holdings};
    session->holdings = holding;
    return keeper;
}

void *nb_allocate(nb_session *session, size_t count, size_t size) {
    nb_charge(session, count, size);
    nb_block *block = calloc(1, sizeof *block + count * size);
    if (!block) run_out(session);
    block->next = session->blocks;
    session->blocks = block;
    return block->data;
}

void *nb_duplicate(nb_session *session, const void *data, size_t count, size_t size) {
    void *copy = nb_allocate(session, count, size);
    return count ? memcpy(copy, data, count * size) : copy;
}

void nb_end_session(nb_session *session) {
    for (nb_holding *holding; (holding = session->holdings); free(holding)) {
        session->holdings = holding->next;
        nn_keeper_release(holding->keeper);
    }
    while (session->blocks) {
        nb_block *block = session->blocks;
        session->blocks = block->next;
        free(block);
    }
}
