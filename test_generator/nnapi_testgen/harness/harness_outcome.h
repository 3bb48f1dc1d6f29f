/* How a check ends. A failure or a skip leaves it at once, and releases what it had taken. Only the
 * thread that runs the check may call these. */
#pragma once

#include "harness_internal.h"

/* Runs a check, which may itself attempt others. */
void attempt(void (*check)(const void *), const void *argument, Outcome *outcome);
/* Ends the running check as an attempted one ended. */
_Noreturn void pass_on(const Outcome *outcome);

__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void skip(const char *format, ...);
/* For a way that means nothing for the case. */
_Noreturn void inapplicable(void);
/* Words that open the cause of any failure from here on. */
__attribute__((format(printf, 1, 2))) void during(const char *format, ...);
/* Where the running check keeps the values that it is about to fail on. */
Mismatch *mismatch(void);

/* Releases the object when the check ends, the latest first. */
typedef void (*Release)(void *);
void defer(Release release, void *object);
/* Each kind has a function of its own, as sanitizers refuse a call through a cast pointer. */
#define OWNED_KINDS(X)                                                                             \
    X(Burst) X(Compilation) X(Event) X(Execution) X(Memory) X(MemoryDesc) X(Model)
#define DECLARE_RELEASE(kind) void release_##kind(void *object);
OWNED_KINDS(DECLARE_RELEASE)
#define OWN(kind, object) defer(release_##kind, object)
/* Zeroed memory that lasts until the check ends. */
void *borrow(size_t count, size_t size);
/* To release early all that is deferred after a mark. */
size_t mark_deferred(void);
void release_since(size_t mark);

/* A set of result codes. */
typedef uint32_t Codes;
#define CODE(name) ((Codes)1 << ANEURALNETWORKS_##name)
#define MISSED_DEADLINE (CODE(MISSED_DEADLINE_TRANSIENT) | CODE(MISSED_DEADLINE_PERSISTENT))
bool is_among(int code, Codes codes);

/* Gives `code` back if it is allowed, and otherwise fails. */
int expect_code(Codes allowed, const char *function, const char *arguments, int code);

/* These take an NNAPI function's name without its prefix. */
#define MUST(function, ...)                                                                        \
    expect_code(CODE(NO_ERROR), "ANeuralNetworks" #function, NULL,                                 \
                ANeuralNetworks##function(__VA_ARGS__))
#define EXPECT_ANY(codes, function, ...)                                                           \
    expect_code(codes, "ANeuralNetworks" #function, #__VA_ARGS__,                                  \
                ANeuralNetworks##function(__VA_ARGS__))
#define EXPECT(name, function, ...)                                                                \
    expect_code((Codes)1 << ANEURALNETWORKS_##name, "ANeuralNetworks" #function, #__VA_ARGS__,     \
                ANeuralNetworks##function(__VA_ARGS__))
