#include "bindings/cli/picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/exif.h"
#include "bindings/cli/stb.h"

enum { MOST_PIXELS = 1 << 28 };

typedef struct picture {
    unsigned char *pixels;
    int width, height;
} picture;

typedef struct layout {
    size_t batch;
    int width, height, channels;
    bool is_planar;
} layout;

bool cli_is_picture(cli_bytes file) {
    return cli_starts_with(file, "\xFF\xD8\xFF") || cli_starts_with(file, "\x89PNG");
}

static bool is_channel_count(uint32_t size) {
    return size == 1 || size == 3 || size == 4;
}

static layout find_layout(const char *path, const cli_tensor *input) {
    const uint32_t *last = input->dimensions + input->rank;
    layout found = {0};
    if (input->rank >= 3 && is_channel_count(last[-1]))
        found = (layout){0, (int)last[-2], (int)last[-3], (int)last[-1], false};
    else if (input->rank >= 3 && is_channel_count(last[-3]))
        found = (layout){0, (int)last[-1], (int)last[-2], (int)last[-3], true};
    if (!found.channels || (!input->bytes && !input->is_dynamic))
        cli_fail(
            "%s is a picture, but input \"%s\" is %s, which has no height, width and 1, 3 or 4 channels",
            path, input->name, cli_tensor_text(input).text);
    return found;
}

static picture turn_upright(picture stored, int channels, size_t orientation) {
    if (orientation < 2 || orientation > 8) return stored;
    bool swaps = orientation >= 5;
    bool flips_x = orientation == 2 || orientation == 3 || orientation >= 7;
    bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    picture upright = {cli_allocate((size_t)stored.width * stored.height, (size_t)channels),
                       swaps ? stored.height : stored.width, swaps ? stored.width : stored.height};
    for (size_t y = 0; y < (size_t)stored.height; y++)
        for (size_t x = 0; x < (size_t)stored.width; x++) {
            size_t across = flips_x ? stored.width - 1 - x : x,
                   down = flips_y ? stored.height - 1 - y : y;
            size_t place = swaps ? across * upright.width + down : down * upright.width + across;
            memcpy(upright.pixels + place * channels,
                   stored.pixels + (y * stored.width + x) * channels, (size_t)channels);
        }
    free(stored.pixels);
    return upright;
}

/* Drops the alpha that follows each pixel's channels. What is transparent has any colour, most
 * often black, and viewers show it as white. */
static void lay_on_white(picture image, int channels) {
    const unsigned char *from = image.pixels;
    unsigned char *to = image.pixels;
    for (size_t i = 0; i < (size_t)image.width * image.height; i++, from += channels + 1) {
        int alpha = from[channels];
        for (int channel = 0; channel < channels; channel++)
            *to++ = (unsigned char)((from[channel] * alpha + 255 * (255 - alpha) + 127) / 255);
    }
}

static picture decode(const char *path, cli_bytes file, int channels) {
    picture decoded = {0};
    int size = file.size > INT32_MAX ? INT32_MAX : (int)file.size;
    if (stbi_info_from_memory(file.data, size, &decoded.width, &decoded.height, NULL) &&
        (int64_t)decoded.width * decoded.height > MOST_PIXELS)
        cli_fail("%s has %d by %d pixels; the most is %d in all", path, decoded.width,
                 decoded.height, MOST_PIXELS);
    bool drops_alpha = channels < 4 && cli_starts_with(file, "\x89PNG");
    decoded.pixels = stbi_load_from_memory(file.data, size, &decoded.width, &decoded.height, NULL,
                                           channels + drops_alpha);
    if (!decoded.pixels) {
        const char *reason = stbi_failure_reason();
        cli_fail("%s is not a whole JPEG or PNG picture: %s", path,
                 reason ? reason : "it is damaged");
    }
    if (drops_alpha) lay_on_white(decoded, channels);
    return turn_upright(decoded, channels, cli_find_orientation(file));
}

/* The largest centred part of `whole` that has the proportions of `like`. */
static picture centre(picture whole, picture like, int channels) {
    double scale = fmin((double)whole.width / like.width, (double)whole.height / like.height);
    picture part = {NULL, (int)fmax(1, round(like.width * scale)),
                    (int)fmax(1, round(like.height * scale))};
    size_t top = (size_t)(whole.height - part.height) / 2,
           left = (size_t)(whole.width - part.width) / 2;
    part.pixels = whole.pixels + (top * whole.width + left) * channels;
    return part;
}

static picture resize(picture source, layout wanted, cli_fit fit) {
    int channels = wanted.channels;
    picture result = {cli_allocate((size_t)wanted.width * wanted.height, (size_t)channels),
                      wanted.width, wanted.height};
    picture from = fit == CLI_CROP ? centre(source, result, channels) : source;
    picture to = fit == CLI_PAD ? centre(result, source, channels) : result;
    int from_stride = source.width * channels, to_stride = result.width * channels;
    /* The resizer's filter would blur a picture that already has the size. */
    if (from.width == to.width && from.height == to.height)
        for (size_t y = 0; y < (size_t)to.height; y++)
            memcpy(to.pixels + y * to_stride, from.pixels + y * from_stride,
                   (size_t)to.width * channels);
    else if (!CLI_RESIZE_PIXELS(from.pixels, from.width, from.height, from_stride, to.pixels,
                                to.width, to.height, to_stride, channels))
        cli_fail("out of memory");
    free(source.pixels);
    return result;
}

/* `key` names both the option and the list in the input's metadata, which it overrides. */
static double channel_value(const char *key, const cli_channels *given, const cli_tensor *input,
                            int channel, int channels) {
    json_object *stored = cli_get(input->metadata, key);
    size_t count = given->count ? given->count : cli_length(stored);
    if (count > 1 && count != (size_t)channels)
        cli_fail("%s%s has %zu numbers, but the input has %d channels",
                 given->count ? "--" : "the metadata's ", key, count, channels);
    size_t index = count > 1 ? (size_t)channel : 0;
    return given->count ? given->values[index]
           : count      ? json_object_get_double(json_object_array_get_idx(stored, index))
                        : 127.5;
}

/* Whether the input gets the pixels as they are. Plain integers could not hold normalized ones. */
static bool takes_raw_pixels(const cli_options *options, const cli_tensor *input) {
    if (options->mean.count || options->deviation.count || input->element->kind == 'f')
        return false;
    return input->scale == 0 || (input->element->size == 1 && !cli_get(input->metadata, "std"));
}

/* A height or width that the model leaves open is the picture's own, unless the file stores a real
 * one for it. Other open sizes are 1. */
static void take_open_sizes(const picture *source, cli_tensor *input, layout *wanted) {
    uint32_t height_axis = input->rank - (wanted->is_planar ? 2 : 3);
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        if (!(input->open_axes >> axis & 1) || input->dimensions[axis] > 1) continue;
        input->dimensions[axis] = axis == height_axis       ? (uint32_t)source->height
                                  : axis == height_axis + 1 ? (uint32_t)source->width
                                                            : 1;
    }
    input->is_dynamic = false;
    cli_reshape(input, input->rank, input->dimensions);
    wanted->height = (int)input->dimensions[height_axis];
    wanted->width = (int)input->dimensions[height_axis + 1];
    wanted->batch =
        cli_element_count(input) / ((size_t)wanted->width * wanted->height * wanted->channels);
}

void cli_read_picture(const cli_options *options, const char *path, cli_bytes file,
                      cli_tensor *input) {
    layout wanted = find_layout(path, input);
    if (cli_get(input->metadata, "error") && !(options->mean.count && options->deviation.count))
        cli_fail("%s; --mean and --std say how to normalize %s without it",
                 cli_get_text(input->metadata, "error"), path);
    picture decoded = decode(path, file, wanted.channels);
    take_open_sizes(&decoded, input, &wanted);
    picture fitted = resize(decoded, wanted, options->fit);
    size_t area = (size_t)wanted.width * wanted.height, channels = (size_t)wanted.channels;
    bool takes_pixels = takes_raw_pixels(options, input);
    bool is_bgr = options->bgr || strcmp(cli_get_text(input->metadata, "content"), "bgr") == 0;
    double offset = input->element->size == 1 ? cli_lowest(input->element) : 0;
    for (int channel = 0; channel < wanted.channels; channel++) {
        double mean = channel_value("mean", &options->mean, input, channel, wanted.channels);
        double deviation =
            channel_value("std", &options->deviation, input, channel, wanted.channels);
        int source = is_bgr && channels >= 3 && channel < 3 ? 2 - channel : channel;
        for (size_t i = 0; i < area; i++) {
            double pixel = fitted.pixels[i * channels + source];
            size_t place = wanted.is_planar ? channel * area + i : i * channels + channel;
            if (takes_pixels)
                cli_store(input->element, input->data, place, pixel + offset);
            else
                cli_store_real(input, place, (pixel - mean) / deviation);
        }
    }
    size_t bytes = input->bytes / wanted.batch;
    for (size_t i = 1; i < wanted.batch; i++)
        memcpy((char *)input->data + i * bytes, input->data, bytes);
    free(fitted.pixels);
}
