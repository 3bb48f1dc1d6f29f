/* LiteRT-LM's container, read as one model with the signatures of all those that it holds. */
#pragma once

#include "bindings/file/reading.h"

extern const file_format tfl_container_format;
