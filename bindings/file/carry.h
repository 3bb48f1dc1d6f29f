/* Pairs an entry's outputs with the inputs that they feed in its next run. */
#pragma once

#include "bindings/file/reading.h"

/* Whether the caller has that output carried to that input. */
bool file_is_carried(const file_reading *reading, const file_port *output, const file_port *input);

/* Once the reader is done, turns those ports into the last states. */
void file_carry_ports(file_reading *reading);
