#include "harness_outcome.h"

#include <setjmp.h>
#include <stdarg.h>

/* NNAPI has no way to say why a call failed. nnapid has, and with any other library this is NULL.
 */
__attribute__((weak)) const char *nnapid_last_error(void);

#define RESULT(name) [ANEURALNETWORKS_##name] = #name
static const char *const result_names[] = {
    RESULT(NO_ERROR),
    RESULT(OUT_OF_MEMORY),
    RESULT(INCOMPLETE),
    RESULT(UNEXPECTED_NULL),
    RESULT(BAD_DATA),
    RESULT(OP_FAILED),
    RESULT(BAD_STATE),
    RESULT(UNMAPPABLE),
    RESULT(OUTPUT_INSUFFICIENT_SIZE),
    RESULT(UNAVAILABLE_DEVICE),
    RESULT(MISSED_DEADLINE_TRANSIENT),
    RESULT(MISSED_DEADLINE_PERSISTENT),
    RESULT(RESOURCE_EXHAUSTED_TRANSIENT),
    RESULT(RESOURCE_EXHAUSTED_PERSISTENT),
    RESULT(DEAD_OBJECT),
};

typedef struct Attempt {
    jmp_buf exit;
    Outcome *outcome;
    char step[200];
    struct Attempt *outer;
} Attempt;

typedef struct Deferred {
    Release release;
    void *object;
} Deferred;

static Attempt *running;
static Deferred *deferred;
static size_t deferred_count, deferred_room;

void *resize(void *memory, size_t count, size_t size) {
    memory = reallocarray(memory, count ? count : 1, size);
    if (memory) return memory;
    fputs("nnapi-tests: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size) {
    return memset(resize(NULL, count, size), 0, count * size);
}

void defer(Release release, void *object) {
    if (deferred_count == deferred_room) {
        deferred_room = 2 * deferred_room + 64;
        deferred = resize(deferred, deferred_room, sizeof *deferred);
    }
    deferred[deferred_count++] = (Deferred){release, object};
}

void *borrow(size_t count, size_t size) {
    void *memory = allocate(count, size);
    defer(free, memory);
    return memory;
}

size_t mark_deferred(void) {
    return deferred_count;
}

void release_since(size_t mark) {
    while (deferred_count > mark) {
        Deferred latest = deferred[--deferred_count];
        latest.release(latest.object);
    }
}

void attempt(void (*check)(const void *), const void *argument, Outcome *outcome) {
    Attempt this = {.outcome = outcome, .outer = running};
    size_t mark = mark_deferred();
    memset(outcome, 0, sizeof *outcome);
    running = &this;
    if (!setjmp(this.exit)) {
        check(argument);
        outcome->verdict = PASSED;
    }
    running = this.outer;
    release_since(mark);
}

static _Noreturn void end_as(Verdict verdict) {
    running->outcome->verdict = verdict;
    longjmp(running->exit, 1);
}

void pass_on(const Outcome *outcome) {
    *running->outcome = *outcome;
    end_as(outcome->verdict);
}

void during(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(running->step, sizeof running->step, format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    char *text = running->outcome->text;
    size_t used = *running->step ? (size_t)sprintf(text, "%s: ", running->step) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, sizeof running->outcome->text - used, format, arguments);
    va_end(arguments);
    end_as(FAILED);
}

void skip(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(running->outcome->text, sizeof running->outcome->text, format, arguments);
    va_end(arguments);
    end_as(SKIPPED);
}

void inapplicable(void) {
    end_as(NOT_RUN);
}

Mismatch *mismatch(void) {
    return &running->outcome->mismatch;
}

bool is_among(int code, Codes codes) {
    return code >= 0 && (size_t)code < COUNT_OF(result_names) && (codes >> code & 1);
}

int expect_code(Codes allowed, const char *function, const char *arguments, int code) {
    if (is_among(code, allowed)) return code;
    running->outcome->code = code;
    running->outcome->function = function;
    const char *name = is_among(code, ~(Codes)0) ? result_names[code] : "an unknown code";
    const char *why = code && nnapid_last_error ? nnapid_last_error() : "";
    if (!arguments) fail("%s returned %s (%d)%s%s", function, name, code, *why ? ": " : "", why);
    char wanted[400] = "", *end = wanted;
    for (int each = 0; each < (int)COUNT_OF(result_names); each++)
        if (is_among(each, allowed))
            end += sprintf(end, "%s%s", *wanted ? " or " : "", result_names[each]);
    fail("%s(%s) returned %s (%d), not %s%s%s", function, arguments, name, code, wanted,
         *why ? ": " : "", why);
}
