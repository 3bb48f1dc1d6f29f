/* A qemu plugin that counts the instructions of one thread's inference, function by function.
 *
 * Counting runs from the start of an execution until it returns to the nnapi command, so the
 * library must be part of the program. It then prints lines of a count and a function, and ends
 * qemu. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Distributions do not install qemu's header. These calls are the same in every version. */
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *, void (*)(unsigned, void *),
                                          int flags, void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *, size_t index);
const char *qemu_plugin_insn_symbol(const struct qemu_plugin_insn *);

#if QEMU_MAJOR_VERSION < 9
int qemu_plugin_version = 1;
#else
int qemu_plugin_version = 2;
#endif

typedef struct block {
    struct block *next;
    const char *function;
    uint64_t length, runs;
    bool starts_count, ends_count;
} block;

static block *blocks;
static bool is_counting;

static void report(void) {
    for (const block *each = blocks; each; each = each->next)
        if (each->runs) printf("%" PRIu64 " %s\n", each->runs * each->length, each->function);
    _Exit(fflush(stdout) != 0);
}

static void on_run(unsigned cpu, void *data) {
    (void)cpu;
    block *run = data;
    if (is_counting && run->ends_count) report();
    is_counting |= run->starts_count;
    run->runs += is_counting;
}

static void on_translation(uint64_t id, struct qemu_plugin_tb *code) {
    (void)id;
    const char *symbol = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(code, 0));
    const char *function = symbol ? symbol : "(libraries)";
    block *added = malloc(sizeof *added);
    if (!added) abort();
    *added = (block){blocks,
                     function,
                     qemu_plugin_tb_n_insns(code),
                     0,
                     strcmp(function, "ANeuralNetworksExecution_compute") == 0,
                     strcmp(function, "cli_execute") == 0};
    blocks = added;
    qemu_plugin_register_vcpu_tb_exec_cb(code, on_run, 0, added);
}

int qemu_plugin_install(uint64_t id, const void *info, int argument_count, char **arguments) {
    (void)info, (void)argument_count, (void)arguments;
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return 0;
}
