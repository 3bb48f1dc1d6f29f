/* The choice of fault, the shadows, and the faults that any function can have. */
#include "test_generator/mutants/shim.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static char chosen[100];
static const char *chosen_argument = "";

__attribute__((constructor)) static void choose(void) {
    const char *mutant = getenv("MUTANT");
    snprintf(chosen, sizeof chosen, "%s", mutant ? mutant : "");
    char *colon = strchr(chosen, ':');
    if (!colon) return;
    *colon = '\0';
    chosen_argument = colon + 1;
}

bool is(const char *fault) {
    return *fault == *chosen && strcmp(fault, chosen) == 0;
}

bool is_for(const char *fault, const char *argument) {
    return is(fault) && strcmp(argument, chosen_argument) == 0;
}

bool is_for_code(const char *fault, int code) {
    return is(fault) && strtol(chosen_argument, NULL, 10) == code;
}

int leave(const char *function, int code) {
    const char *name = function + strlen("ANeuralNetworks");
    if (is_for("crashes_in", name)) raise(SIGKILL);
    if (code == ANEURALNETWORKS_BAD_DATA && is_for("accepts_bad_data", name)) return 0;
    if (code == ANEURALNETWORKS_BAD_STATE && is_for("accepts_bad_state", name)) return 0;
    if (code == ANEURALNETWORKS_UNEXPECTED_NULL && is("null_is_bad_data"))
        return ANEURALNETWORKS_BAD_DATA;
    if (code == ANEURALNETWORKS_BAD_STATE && is("bad_state_is_bad_data"))
        return ANEURALNETWORKS_BAD_DATA;
    if (code == ANEURALNETWORKS_BAD_DATA && is("bad_data_is_op_failed"))
        return ANEURALNETWORKS_OP_FAILED;
    if (code == ANEURALNETWORKS_OP_FAILED && is("op_failed_is_out_of_memory"))
        return ANEURALNETWORKS_OUT_OF_MEMORY;
    if (code == ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT && is("missed_deadline_is_op_failed"))
        return ANEURALNETWORKS_OP_FAILED;
    if (code == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE && is_for("hides_insufficient_size", name))
        return 0;
    if (code == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE && is("insufficient_size_is_op_failed"))
        return ANEURALNETWORKS_OP_FAILED;
    if (code == ANEURALNETWORKS_OP_FAILED && is_for("hides_op_failed", name)) return 0;
    return code;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Shadow *shadows;

static Shadow **place_of(const void *handle) {
    Shadow **place = &shadows;
    while (*place && (*place)->handle != handle) place = &(*place)->next;
    return place;
}

Shadow *shadow_of(const void *handle) {
    static _Alignas(max_align_t) char zeros[sizeof *shadows->model];
    static Shadow unknown = {.parent = &unknown, .details = zeros};
    pthread_mutex_lock(&lock);
    Shadow *found = *place_of(handle);
    if (!found) memset(zeros, 0, sizeof zeros);
    pthread_mutex_unlock(&lock);
    return found ? found : &unknown;
}

Shadow *add_shadow(const void *handle, const void *parent, size_t details) {
    Shadow *shadow = calloc(1, sizeof *shadow + details);
    if (!shadow) abort();
    *shadow = (Shadow){handle, .parent = parent ? shadow_of(parent) : NULL, .details = shadow + 1};
    pthread_mutex_lock(&lock);
    shadow->next = shadows;
    shadows = shadow;
    pthread_mutex_unlock(&lock);
    return shadow;
}

void remove_shadow(const void *handle) {
    pthread_mutex_lock(&lock);
    Shadow **place = place_of(handle), *found = *place;
    if (found) *place = found->next;
    pthread_mutex_unlock(&lock);
    free(found);
}
