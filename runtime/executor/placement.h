/* Moves the pool's own threads between cores, at once, where the scheduler would take milliseconds.
 * A thread's affinity is the same afterwards. The caller sees that no two move one thread at a
 * time. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Moves the calling thread off its core. False if it may run on no other. */
bool nn_leave_core(int core);

/* Moves another thread to the caller's core, if it may run there and the system allows. */
void nn_bring_to_own_core(pthread_t thread);

/* Watches the thread for some microseconds. */
bool nn_is_running(pthread_t thread);
