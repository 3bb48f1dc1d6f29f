/* stb's picture libraries, whichever generation of the resizer the distribution has. */
#pragma once

#include <stb/stb_image.h>

#if __has_include(<stb/stb_image_resize2.h>)
#include <stb/stb_image_resize2.h>
#define CLI_RESIZE_PIXELS stbir_resize_uint8_linear
#else
#include <stb/stb_image_resize.h>
#define CLI_RESIZE_PIXELS stbir_resize_uint8
#endif
