/* The option of the commands that read other tools' tables. Its text goes to csv_read_file_as. */
#pragma once

#include "cli.h"

extern const struct cli_option option_columns;
