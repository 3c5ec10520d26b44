/* Gives the hooks the watcher that the command has asked for. */
#pragma once

void start_watching(void);
