/* Threads that the library starts in a program that is not ours. */
#pragma once

#include <pthread.h>

/* As pthread_create, but the thread blocks every signal: those are the program's business. */
int nn_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
