#include "bindings/tflite/session.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tfl_block {
    tfl_block *next;
    max_align_t data[];
};

bool tfl_attempt(tfl_session *session, void (*work)(void *context), void *context) {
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

void tfl_unwind(tfl_session *session) {
    session->fatal |= session->error.code == ANEURALNETWORKS_OUT_OF_MEMORY;
    longjmp(*session->handler, 1);
}

static void record(tfl_session *session, const char *format, va_list arguments) {
    session->error.code = ANEURALNETWORKS_BAD_DATA;
    vsnprintf(session->error.message, sizeof session->error.message, format, arguments);
}

void tfl_refuse(tfl_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(session, format, arguments);
    va_end(arguments);
    tfl_unwind(session);
}

void tfl_damaged(tfl_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(session, format, arguments);
    va_end(arguments);
    nn_add_context(&session->error, "the model is truncated or damaged");
    session->fatal = true;
    tfl_unwind(session);
}

void *tfl_allocate(tfl_session *session, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(tfl_block), &bytes) || bytes > session->budget) {
        session->fatal = true;
        tfl_refuse(session, "the model expands to more than a file of its size may");
    }
    tfl_block *block = calloc(1, bytes);
    if (!block) {
        nn_out_of_memory(&session->error);
        tfl_unwind(session);
    }
    session->budget -= bytes;
    block->next = session->blocks;
    session->blocks = block;
    return block->data;
}

void *tfl_duplicate(tfl_session *session, const void *data, size_t count, size_t size) {
    void *copy = tfl_allocate(session, count, size);
    return count ? memcpy(copy, data, count * size) : copy;
}

void tfl_end_session(tfl_session *session) {
    while (session->blocks) {
        tfl_block *block = session->blocks;
        session->blocks = block->next;
        free(block);
    }
}
