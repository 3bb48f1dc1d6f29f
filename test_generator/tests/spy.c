/* Preloaded under the harness: logs each input's bytes, and misbehaves as SPY_FAULT says. */
#include <NeuralNetworks.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool has_fault(const char *name) {
    const char *fault = getenv("SPY_FAULT");
    return fault && strcmp(fault, name) == 0;
}

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution *execution, int32_t index,
                                      const ANeuralNetworksOperandType *type, const void *buffer,
                                      size_t length) {
    /* An input of one byte marks the case that is to go wrong. */
    if (length == 1 && has_fault("crash")) raise(SIGKILL);
    if (length == 1 && has_fault("exit")) exit(0);
    if (length == 1 && has_fault("hang")) pause();
    printf("input ");
    for (size_t i = 0; i < length; i++) printf("%02x", ((const unsigned char *)buffer)[i]);
    printf("\n");
    return REAL(ANeuralNetworksExecution_setInput)(execution, index, type, buffer, length);
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution *execution, int32_t index,
                                       const ANeuralNetworksOperandType *type, void *buffer,
                                       size_t length) {
    static char elsewhere[64];
    if (has_fault("overrun")) ((char *)buffer)[length] = 0;
    if (has_fault("unwritten")) buffer = elsewhere;
    return REAL(ANeuralNetworksExecution_setOutput)(execution, index, type, buffer, length);
}
