/* The two devices. They are constant. */
#pragma once

#include <nnapid.h>

#include "runtime/executor/engine.h"

/* Checks a caller's list and gives the fastest device in it. */
int nn_device_pick(const ANeuralNetworksDevice *const *devices, uint32_t count, nn_device *device);
