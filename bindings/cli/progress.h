/* One line on standard error, if that is a terminal, which tells how far a slow load has come. */
#pragma once

typedef enum cli_stage { CLI_READING, CLI_COMPILING, CLI_FIRST_RUN } cli_stage;

/* Nothing is shown until the stages together have taken half a second. */
void cli_begin_stage(cli_stage stage);
/* Clears the line. It does nothing between stages. */
void cli_end_stage(void);
