#pragma once

/* From now on SIGINT, SIGTERM and SIGHUP are recorded as this thread's failure (see error_watch).
 * SIGPIPE and SIGXFSZ are ignored, so that the write fails instead. */
void signals_catch(void);
/* Restores the handling that the process started with, for a program that it is about to run. */
void signals_restore(void);
/* Ends the process by this signal, with no core dump, so that its parent sees the same end. */
void signals_end_by(int number);
