/* Preloaded over a working library, the shim gives it one fault: the one that MUTANT names.
 *
 * run_mutants.py tries every name that these files pass to `is`, and those passed to `is_for` with
 * each of their arguments, as MUTANT=NAME:ARGUMENT. With no MUTANT the shim changes nothing. */
#pragma once

#include <NeuralNetworks.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(hidden)

bool is(const char *fault);
bool is_for(const char *fault, const char *argument);
/* The argument is a number. */
bool is_for_code(const char *fault, int code);

/* Every wrapper returns through this, which plants the faults that any function can have. */
int leave(const char *function, int code);

#define REAL(name)                                                                                 \
    (__extension__({                                                                               \
        static __typeof__(&ANeuralNetworks##name) _Atomic found;                                   \
        if (!found) found = dlsym(RTLD_NEXT, "ANeuralNetworks" #name);                             \
        (__typeof__(&ANeuralNetworks##name))found;                                                 \
    }))
#define LEAVE(code) leave(__func__, code)

enum { MOST_OPERANDS = 1024, MOST_PORTS = 64 };

typedef struct Operand {
    int32_t type, value; /* The value of a constant of up to four bytes. */
    bool is_constant, is_open;
    const void *uncopied;
    size_t length;
} Operand;

typedef struct Port {
    uint8_t *bytes; /* NULL if it is omitted or opaque. */
    size_t length;
    bool is_opaque, is_shared;
} Port;

/* What the shim knows of one of the library's objects. Each kind uses some of the fields. */
typedef struct Shadow {
    const void *handle;
    struct Shadow *next;
    struct Shadow *parent; /* Event, execution, compilation, model. */
    union {
        struct {
            Operand operands[MOST_OPERANDS];
            uint32_t operand_count, outputs[MOST_PORTS], output_count;
            int32_t operation; /* The last one added. */
            bool is_relaxed;
        } *model;
        struct {
            int32_t preference, priority;
            bool is_cached, is_cache_hit, is_confused, is_on_second_device;
            _Atomic int runs, running;
            uint8_t *first_output;
            size_t first_length;
        } *compilation;
        struct {
            Port inputs[MOST_PORTS], outputs[MOST_PORTS];
            bool is_reusable, is_padded, is_timed, is_overlapped;
            int runs;
        } *execution;
        struct {
            uint8_t *bytes;
            size_t size;
        } *memory;
        struct {
            int manner;
            _Atomic bool is_done;
        } *event;
        void *details;
    };
} Shadow;

/* Never NULL: an unknown handle has a shadow that is all zeros. */
Shadow *shadow_of(const void *handle);
Shadow *add_shadow(const void *handle, const void *parent, size_t details);
#define ADD_SHADOW(kind, handle, parent) add_shadow(handle, parent, sizeof *((Shadow *)0)->kind)
void remove_shadow(const void *handle);

typedef enum Manner { SYNCHRONOUS, ASYNCHRONOUS, BURST, FENCED } Manner;

/* Plants faults in the outputs of a computation that has succeeded. */
void spoil_results(Shadow *execution, Manner manner);

#pragma GCC visibility pop
