#include "server/sandbox.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED true
#else
#define SANITIZED false
#endif

/* By name, because each architecture has only some of them. */
static const char ALLOWED_CALLS[] =
    /* Memory */
    "brk munmap mremap madvise "
    /* Threads, time and signals */
    "futex set_robust_list rseq exit exit_group gettid getpid getuid geteuid sched_yield "
    "sched_getaffinity getcpu clock_gettime clock_getres gettimeofday nanosleep clock_nanosleep "
    "restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn getrandom getrusage sysinfo "
    "sched_getattr "
    /* Sockets that are already open, and the loop */
    "accept4 recvmsg recvfrom sendmsg sendto shutdown getsockname getpeername "
    "getsockopt setsockopt epoll_ctl epoll_wait "
    "epoll_pwait poll ppoll read write writev close fcntl "
    /* Scratch files, and figures from /proc */
    "openat lseek pread64 pwrite64 fstat newfstatat statx fstatfs getdents64 ftruncate fallocate "
    "unlink unlinkat";

static int allow_plain_calls(scmp_filter_ctx filter) {
    char names[sizeof ALLOWED_CALLS], *rest = names;
    memcpy(names, ALLOWED_CALLS, sizeof names);
    for (const char *name; (name = strsep(&rest, " "));) {
        int call = seccomp_syscall_resolve_name(name);
        if (call >= 0) NN_TRY(seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0));
    }
    return 0;
}

static int allow_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition) {
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &condition);
}

static int allow_serving(scmp_filter_ctx filter) {
    NN_TRY(seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1));
    NN_TRY(allow_plain_calls(filter));
    NN_TRY(allow_if(filter, SCMP_SYS(mmap), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)));
    NN_TRY(allow_if(filter, SCMP_SYS(mprotect), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)));
    NN_TRY(allow_if(filter, SCMP_SYS(ioctl), SCMP_A1(SCMP_CMP_EQ, FIONBIO)));
    NN_TRY(allow_if(filter, SCMP_SYS(prctl), SCMP_A0(SCMP_CMP_EQ, PR_SET_NAME)));
    NN_TRY(allow_if(filter, SCMP_SYS(sched_setattr), SCMP_A0(SCMP_CMP_EQ, 0)));
    NN_TRY(allow_if(filter, SCMP_SYS(sched_setaffinity), SCMP_A0(SCMP_CMP_EQ, 0)));
    NN_TRY(allow_if(filter, SCMP_SYS(prlimit64), SCMP_A0(SCMP_CMP_EQ, 0)));
    NN_TRY(allow_if(filter, SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid())));
    /* Threads, but no processes. A filter cannot see clone3's flags; libc falls back on clone. */
    NN_TRY(
        allow_if(filter, SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)));
    NN_TRY(seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0));
    return seccomp_load(filter);
}

static int forbid_rings(scmp_filter_ctx filter) {
    NN_TRY(seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0));
    return seccomp_load(filter);
}

static int apply(uint32_t default_action, int (*load)(scmp_filter_ctx), nn_error *error) {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (SANITIZED)
        return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "a sanitizer needs to start processes");
    scmp_filter_ctx filter = seccomp_init(default_action);
    int failure = filter ? load(filter) : -ENOSYS;
    seccomp_release(filter);
    if (!failure) return 0;
    return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "seccomp is not available (%s)",
                   strerror(-failure));
}

static nn_error preparation;

void sandbox_prepare(void) {
    apply(SCMP_ACT_ALLOW, forbid_rings, &preparation);
}

int sandbox_enter(nn_error *error) {
    if (!preparation.code) return apply(SCMP_ACT_ERRNO(EPERM), allow_serving, error);
    *error = preparation;
    return error->code;
}
