/* The functions that have no fault of their own. None takes more than six arguments, and all of
 * those travel in integer registers, so one signature serves. */
#include <dlfcn.h>

int leave(const char *function, int code);

#define PARAMETERS long a, long b, long c, long d, long e, long f
#define FORWARD(name)                                                                              \
    int ANeuralNetworks##name(PARAMETERS);                                                         \
    int ANeuralNetworks##name(PARAMETERS) {                                                        \
        int (*real)(PARAMETERS) = (int (*)(PARAMETERS))dlsym(RTLD_NEXT, __func__);                 \
        return leave(__func__, real(a, b, c, d, e, f));                                            \
    }

FORWARD(_getDevice)
FORWARD(_getDeviceCount)
FORWARD(Burst_create)
FORWARD(Burst_free)
FORWARD(Compilation_finish)
FORWARD(Compilation_getPreferredMemoryAlignmentForOutput)
FORWARD(Compilation_getPreferredMemoryPaddingForInput)
FORWARD(Compilation_getPreferredMemoryPaddingForOutput)
FORWARD(Compilation_setTimeout)
FORWARD(Device_getFeatureLevel)
FORWARD(Device_getVersion)
FORWARD(Device_wait)
FORWARD(Event_createFromSyncFenceFd)
FORWARD(Memory_createFromAHardwareBuffer)
FORWARD(Memory_createFromDesc)
FORWARD(MemoryDesc_create)
FORWARD(MemoryDesc_finish)
FORWARD(MemoryDesc_free)
FORWARD(MemoryDesc_setDimensions)
FORWARD(Model_setOperandValueFromModel)
