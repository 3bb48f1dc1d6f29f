#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "server/protocol/byte_size.h"

static void sizes_are_read_as_people_write_them(void **state) {
    (void)state;
    const struct {
        const char *text;
        size_t bytes;
    } cases[] = {{"0", 0},           {"4096", 4096},     {"7B", 7},
                 {"64M", 64 << 20},  {"64mb", 64 << 20}, {"512 KiB", 512 << 10},
                 {"1.5g", 3U << 29}, {"2T", 2ULL << 40}};
    for (size_t i = 0; i < NN_COUNT(cases); i++) {
        size_t bytes;
        assert_int_equal(nn_parse_byte_size("size", cases[i].text, &bytes, &(nn_error){0}), 0);
        assert_int_equal(bytes, cases[i].bytes);
    }
}

static void anything_else_is_refused_by_name(void **state) {
    (void)state;
    const char *const cases[] = {"", "M", "-1", "1,5G", "64X", "64MM", "0x10", "1e3", "99999999T"};
    for (size_t i = 0; i < NN_COUNT(cases); i++) {
        nn_error error;
        assert_int_equal(nn_parse_byte_size("--budget", cases[i], &(size_t){0}, &error),
                         ANEURALNETWORKS_BAD_DATA);
        assert_non_null(strstr(error.message, "--budget"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(anything_else_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
