/* nnapi: runs, times and inspects models, and asks the daemon how it is. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/options.h"

int main(int count, char **arguments) {
    cli_options options;
    cli_command *command = cli_parse(count, arguments, &options);
    if (command) command(&options);
    free((void *)options.inputs);
    if (fflush(stdout) || ferror(stdout)) cli_fail("cannot print: %s", strerror(errno));
    return 0;
}
