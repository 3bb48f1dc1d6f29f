/* The reader of TensorFlow Lite (LiteRT) files. */
#pragma once

#include "bindings/file/reading.h"

extern const file_format tfl_format;
