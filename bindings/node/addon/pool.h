/* Threads for the library's blocking calls, shared by every JavaScript environment of the process.
 *
 * They are not libuv's: its four threads also serve files and DNS, which a few long inferences
 * would hold up. Any thread may call these functions. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

typedef struct pool_task pool_task;
typedef TAILQ_HEAD(pool_queue, pool_task) pool_queue;

/* The tasks of a lane start in order, at most `width` at a time. A backlog in one lane therefore
 * takes neither threads nor memory from the others. */
typedef struct pool_lane {
    unsigned width, active;
    pool_queue waiting;
} pool_lane;

struct pool_task {
    void (*run)(pool_task *task);
    /* Called after `run`, once the pool no longer refers to the task or its lane. */
    void (*done)(pool_task *task);
    pool_lane *lane;
    bool is_waiting; /* In its lane. */
    TAILQ_ENTRY(pool_task) link;
};

/* Makes sure that there is a thread, so that pool_submit cannot fail. */
bool pool_start(void);

void pool_lane_init(pool_lane *lane, unsigned width);
/* Enough tasks at once to keep every core busy, and a daemon too while replies travel. */
unsigned pool_full_width(void);

void pool_submit(pool_lane *lane, pool_task *task);
/* Takes the task back if it still waits in its lane. The pool then calls neither of its functions.
 */
bool pool_withdraw(pool_task *task);
