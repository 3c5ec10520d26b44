#include "app/help/help.h"
#include "app/signals.h"
#include "commands/list.h"
#include "output/atomic_file.h"
#include "output/console.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Help and the version are given whatever else is on the command line, right or wrong. */
static bool asks_for(const char *option, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], option) == 0)
            return true;
    return false;
}

/* A result file would otherwise take the number of a closed stream, and get its warnings. */
static void reserve_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    setvbuf(stderr, NULL, _IOLBF, 0); /* whole lines, where many runs share one log */
    signals_catch();
    command_set_list(command_list);
    const char *word = argc > 1 && argv[1][0] != '-' ? argv[1] : NULL;
    const struct command *command = word ? command_find(word) : command_at(0);
    int skipped = word ? 1 : 0;
    bool help = asks_for("--help", argc, argv) || asks_for("-h", argc, argv);
    if (asks_for("--version", argc, argv))
        help_version(stdout);
    else if (help && word && command)
        help_command(stdout, command);
    else if (help)
        help_overview(stdout);
    else if (command)
        return driver_run(command, argc - skipped, argv + skipped);
    else if (word && strcmp(word, "help") == 0)
        help_run(argc - 1, argv + 1);
    else
        help_refuse_command(word ? word : "");
    atomic_file_flush_stdout();
    return console_error();
}
