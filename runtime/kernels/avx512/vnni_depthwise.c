/* The depthwise kernel on AVX-512 VNNI's products of bytes. */
#include "runtime/kernels/avx512/vector.h"

#define DOT_FLIP 0

INLINE void zip_bytes(const ints *lines, ints *zipped) {
    __m512i low[2], high[2];
    for (int i = 0; i < 2; i++) {
        low[i] = _mm512_unpacklo_epi8((__m512i)lines[2 * i], (__m512i)lines[2 * i + 1]);
        high[i] = _mm512_unpackhi_epi8((__m512i)lines[2 * i], (__m512i)lines[2 * i + 1]);
    }
    zipped[0] = (ints)_mm512_unpacklo_epi16(low[0], low[1]);
    zipped[1] = (ints)_mm512_unpackhi_epi16(low[0], low[1]);
    zipped[2] = (ints)_mm512_unpacklo_epi16(high[0], high[1]);
    zipped[3] = (ints)_mm512_unpackhi_epi16(high[0], high[1]);
}

INLINE ints pack_zipped(const ints *rounded, const byte_packer *packer) {
    return (ints)pack_within_lanes(rounded, packer);
}

INLINE ints load_between(const void *data, size_t first, size_t end, ints filler) {
    __mmask64 mask = first < end ? first_bytes(end - first) << first : 0;
    return (ints)_mm512_mask_loadu_epi8((__m512i)filler, mask, data);
}

#include "runtime/kernels/layers/depthwise_dot.h"

const nn_depthwise_kernel nn_vnni_depthwise_dot =
    DEPTHWISE_DOT_KERNEL("q8_depthwise_64c4_avx512_vnni");
