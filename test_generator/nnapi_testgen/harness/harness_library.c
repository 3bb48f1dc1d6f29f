#include "harness_library.h"

enum { LAST_LEVEL_WITH_FUNCTIONS = 5 };

#define DEFINE_RELEASE(kind)                                                                       \
    void release_##kind(void *object) {                                                            \
        ANeuralNetworks##kind##_free(object);                                                      \
    }
OWNED_KINDS(DEFINE_RELEASE)

const char *missing_function(int level) {
#define CHECK(since, function)                                                                     \
    if (level >= (since) && !ANeuralNetworks##function) return "ANeuralNetworks" #function;
    LATER_FUNCTIONS(CHECK)
#undef CHECK
    return NULL;
}

int stated_feature_level(void) {
    if (!ANeuralNetworks_getRuntimeFeatureLevel) return 0;
    int64_t code = ANeuralNetworks_getRuntimeFeatureLevel();
    if (code >= ANEURALNETWORKS_FEATURE_LEVEL_8) return 8;
    if (code >= ANEURALNETWORKS_FEATURE_LEVEL_6)
        return (int)(code - ANEURALNETWORKS_FEATURE_LEVEL_6) + 6;
    if (code >= ANEURALNETWORKS_FEATURE_LEVEL_5) return 5;
    if (code < ANEURALNETWORKS_FEATURE_LEVEL_1) return 0;
    return (int)(code - ANEURALNETWORKS_FEATURE_LEVEL_1) + 1;
}

int feature_level(void) {
    static int level;
    if (level) return level;
    level = stated_feature_level() ? stated_feature_level() : LAST_LEVEL_WITH_FUNCTIONS;
    while (missing_function(level)) level--;
    return level;
}

void require_level(int level) {
    if (feature_level() < level)
        skip("needs feature level %d, and the library has %d", level, feature_level());
}

const char *device_name(Device device) {
    const char *name = NULL;
    MUST(Device_getName, device, &name);
    if (!name) fail("ANeuralNetworksDevice_getName gave NULL");
    return name;
}

static const char *names_of(Devices devices) {
    enum { ROOM = 800 };
    char *names = borrow(ROOM, 1);
    FOR_EACH (device, devices) {
        size_t used = strlen(names);
        snprintf(names + used, ROOM - used, "%s%s", used ? ", " : "", device_name(*device));
    }
    return names;
}

Devices devices_under_test(void) {
    const char *wanted = settings.device_name;
    if (!ANeuralNetworks_getDeviceCount || !ANeuralNetworks_getDevice) {
        if (wanted) fail("--device needs ANeuralNetworks_getDevice, which the library lacks");
        return (Devices){NULL, 0};
    }
    uint32_t count = 0;
    MUST(_getDeviceCount, &count);
    Device *devices = (Device *)borrow(count, sizeof(Device));
    for (uint32_t i = 0; i < count; i++) {
        MUST(_getDevice, i, (ANeuralNetworksDevice **)&devices[i]);
        if (wanted && strcmp(device_name(devices[i]), wanted) == 0)
            return (Devices){&devices[i], 1};
    }
    if (wanted)
        fail("the library has no device named %s, only %s", wanted,
             names_of((Devices){devices, count}));
    return (Devices){devices, count};
}

static void describe_library(void) {
    Devices devices = devices_under_test();
    skip("feature level %d%s%s", feature_level(), devices.count ? ", on " : "", names_of(devices));
}

const TestCase library_description = {.rule = describe_library};

const Operation *unsupported_operation(const ANeuralNetworksModel *model, const Graph *graph,
                                       Devices devices) {
    enum { UNWRITTEN = 0xA5 };
    if (!devices.count || !ANeuralNetworksModel_getSupportedOperationsForDevices) return NULL;
    uint32_t count = graph->operations.count;
    uint8_t *flags = memset(borrow(count + 1, 1), UNWRITTEN, count + 1);
    MUST(Model_getSupportedOperationsForDevices, model, devices.items, devices.count,
         (bool *)flags);
    if (memchr(flags, UNWRITTEN, count + 1) != flags + count)
        fail("ANeuralNetworksModel_getSupportedOperationsForDevices did not write exactly one flag "
             "for each of %u operations",
             count);
    const uint8_t *refused = memchr(flags, 0, count);
    return refused ? &graph->operations.items[refused - flags] : NULL;
}

void require_support(const ANeuralNetworksModel *model, const Graph *graph) {
    const Operation *operation = unsupported_operation(model, graph, devices_under_test());
    if (operation)
        skip("%s does not support this %s",
             settings.device_name ? settings.device_name : "the library", operation->name);
}
