#include "bindings/c/device.h"

#include <time.h>

#include "bindings/c/backend.h"
#include "bindings/c/last_error.h"

#define LONGEST_WAIT_NS UINT64_C(10000000000)
enum { RETRY_INTERVAL_NS = 50000000 };

struct ANeuralNetworksDevice {
    const char *name;
};

static ANeuralNetworksDevice known_devices[] = {
    [NN_DEVICE_CPU] = {"nnapid-cpu"},
    [NN_DEVICE_REFERENCE] = {"nnapi-reference"},
};

static int identify(const ANeuralNetworksDevice *device, nn_device *identity) {
    NN_NOT_NULL(device);
    for (*identity = 0; *identity < NN_COUNT(known_devices); ++*identity)
        if (device == &known_devices[*identity]) return 0;
    return NN_REFUSE(BAD_DATA, "the device did not come from ANeuralNetworks_getDevice");
}

static int check_device(const ANeuralNetworksDevice *device) {
    nn_device identity;
    return identify(device, &identity);
}

int nn_device_pick(const ANeuralNetworksDevice *const *devices, uint32_t count, nn_device *device) {
    NN_NOT_NULL(devices);
    if (count == 0) return NN_REFUSE(BAD_DATA, "the list of devices is empty");
    bool listed[NN_COUNT(known_devices)] = {false};
    for (uint32_t i = 0; i < count; i++) {
        nn_device identity;
        NN_TRY(identify(devices[i], &identity));
        if (listed[identity])
            return NN_REFUSE(BAD_DATA, "the device %s is listed twice", devices[i]->name);
        listed[identity] = true;
    }
    *device = listed[NN_DEVICE_CPU] ? NN_DEVICE_CPU : NN_DEVICE_REFERENCE;
    return 0;
}

int ANeuralNetworks_getDeviceCount(uint32_t *numDevices) {
    NN_NOT_NULL(numDevices);
    *numDevices = NN_COUNT(known_devices);
    return 0;
}

int ANeuralNetworks_getDevice(uint32_t devIndex, ANeuralNetworksDevice **device) {
    NN_NOT_NULL(device);
    *device = NULL;
    if (devIndex >= NN_COUNT(known_devices))
        return NN_REFUSE(BAD_DATA, "there is no device %u: there are %zu", devIndex,
                         NN_COUNT(known_devices));
    *device = &known_devices[devIndex];
    return 0;
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice *device, const char **name) {
    NN_NOT_NULL(name);
    NN_TRY(check_device(device));
    *name = device->name;
    return 0;
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice *device, int32_t *type) {
    NN_NOT_NULL(type);
    NN_TRY(check_device(device));
    *type = ANEURALNETWORKS_DEVICE_CPU;
    return 0;
}

int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice *device, const char **version) {
    NN_NOT_NULL(version);
    NN_TRY(check_device(device));
    *version = NNAPID_VERSION;
    return 0;
}

int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice *device,
                                          int64_t *featureLevel) {
    NN_NOT_NULL(featureLevel);
    NN_TRY(check_device(device));
    *featureLevel = ANEURALNETWORKS_FEATURE_LEVEL_8;
    return 0;
}

int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice *device) {
    NN_TRY(check_device(device));
    uint64_t deadline_ns = nn_deadline_after(LONGEST_WAIT_NS);
    for (;;) {
        const nn_backend *backend;
        int result = nn_choose_backend(NULL, &backend, nn_last_error());
        bool may_return =
            result == ANEURALNETWORKS_UNAVAILABLE_DEVICE || result == ANEURALNETWORKS_DEAD_OBJECT;
        if (!may_return || nn_now_ns() >= deadline_ns) return result;
        nanosleep(&(struct timespec){.tv_nsec = RETRY_INTERVAL_NS}, NULL);
    }
}
