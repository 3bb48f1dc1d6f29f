/* Cameras store what the sensor saw and note in Exif how to turn it, which stb ignores. */
#pragma once

#include "bindings/cli/support.h"

/* The Exif orientation of a JPEG or PNG file; 1, upright, if it has none. */
size_t cli_find_orientation(cli_bytes file);
