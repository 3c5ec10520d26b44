#pragma once

/* Makes SIGINT, SIGTERM and SIGHUP this thread's failure, and a closed pipe or a limit on a file's
 * size an error of the write that meets it. */
void signals_catch(void);
