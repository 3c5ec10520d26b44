#pragma once

/* Makes SIGINT, SIGTERM and SIGHUP this thread's failure, and a closed pipe or a limit on a file's
 * size an error of the write that meets it. */
void signals_catch(void);
/* Puts them back as the process got them, for a program that it starts. */
void signals_restore(void);
/* Ends the process by this signal, with no core dump, so that its parent sees the same end. */
void signals_end_by(int number);
