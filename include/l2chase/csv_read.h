/* Reads a result back, also after a spreadsheet or an editor has saved it. */
#ifndef L2CHASE_CSV_READ_H
#define L2CHASE_CSV_READ_H

#include "l2chase/table.h"

/* Appends the file's rows to `table`; "-" is standard input. Column names become lower case, and
 * every row gets a `kind`. A failure names the file, the line and the cause. */
bool csv_read_file(const char *path, struct table *table);

#endif
