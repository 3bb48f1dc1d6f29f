#include "runtime/ops/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

extern const nn_definition *__start_nn_operation_table[] __attribute__((visibility("hidden")));
extern const nn_definition *__stop_nn_operation_table[] __attribute__((visibility("hidden")));

static size_t table_length(void) {
    return ((uintptr_t)__stop_nn_operation_table - (uintptr_t)__start_nn_operation_table) /
           sizeof(void *);
}

static int compare_codes(const void *a, const void *b) {
    int32_t first = (*(const nn_definition *const *)a)->code;
    int32_t second = (*(const nn_definition *const *)b)->code;
    return (first > second) - (first < second);
}

static void sort_table(void) {
    qsort(__start_nn_operation_table, table_length(), sizeof(void *), compare_codes);
}

const nn_definition *const *nn_operations(size_t *count) {
    static pthread_once_t sorted = PTHREAD_ONCE_INIT;
    pthread_once(&sorted, sort_table);
    *count = table_length();
    return __start_nn_operation_table;
}

const nn_definition *nn_find_operation(int32_t code) {
    size_t count;
    const nn_definition *const *table = nn_operations(&count);
    const nn_definition wanted = {.code = code}, *key = &wanted;
    const nn_definition *const *found = bsearch(&key, table, count, sizeof(void *), compare_codes);
    return found ? *found : NULL;
}

const nn_definition *nn_find_operation_named(const char *name) {
    size_t count;
    const nn_definition *const *table = nn_operations(&count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(table[i]->name, name) == 0) return table[i];
    return NULL;
}
