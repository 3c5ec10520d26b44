#include "help.h"

#include <string.h>

/* Text as roff shows it literally, up to the end of a line. */
static void put_line(FILE *stream, const char *text, size_t length)
{
    fputs("\\&", stream); /* a leading dot is then no request */
    for (size_t i = 0; i < length; i++) {
        const char *escape = text[i] == '\\'   ? "\\e"
                             : text[i] == '-'  ? "\\-"
                             : text[i] == '\'' ? "\\(aq"
                             : text[i] == '`'  ? "\\(ga"
                                               : NULL;
        if (escape)
            fputs(escape, stream);
        else
            fputc(text[i], stream);
    }
    fputc('\n', stream);
}

static void put_text(FILE *stream, const char *request, const char *text)
{
    if (!text)
        return;
    fputs(request, stream);
    while (*text) {
        size_t length = strcspn(text, "\n");
        put_line(stream, text, length);
        text += length + (text[length] == '\n');
    }
}

static void put_entry(FILE *stream, const char *term, const char *meaning)
{
    put_text(stream, ".TP\n.B ", term);
    put_text(stream, "", meaning);
}

static void put_options(FILE *stream, const struct cli_option *const *options)
{
    for (; *options; options++)
        put_entry(stream, cli_option_label(*options).text, cli_option_help(*options).text);
}

static void put_command(FILE *stream, const struct command *command)
{
    fprintf(stream, ".SS l2chase %s [OPTIONS] %s\n", command->name,
            command->operands ? command->operands : "");
    put_text(stream, "", command->details ? command->details : command->summary);
    if (command->operand_choice)
        put_text(stream, ".PP\nIt knows:\n", cli_join_choices(command->operand_choice, ", ").text);
    put_options(stream, command_options(command).list);
    put_text(stream, ".PP\nExamples:\n.IP\n.nf\n", command->examples);
    fputs(".fi\n", stream);
}

static void put_exit_statuses(FILE *stream)
{
    fputs(".SH EXIT STATUS\n", stream);
    put_entry(stream, "0", "Done. Some rows may carry a status other than ok, with a warning.");
    put_entry(stream, "1", "Failed while running, or could not read or write a file.");
    put_entry(stream, "2", "Wrong usage.");
    put_entry(stream, "3", "No such device, or the device cannot do what was asked.");
    put_entry(stream, "4", "compare found a difference.");
    put_entry(stream, "5", "No trustworthy answer: most rows disturbed, or compare inconclusive.");
    put_entry(stream, "128 + signal", "Interrupted. The finished rows were kept.");
}

static void put_files_and_environment(FILE *stream)
{
    put_text(stream, ".SH FILES\n",
             "With -o FILE, rows are written to FILE.partial as they finish, and that replaces "
             "FILE only when the run is complete. A run that fails or is interrupted leaves the "
             "earlier FILE as it was and says where its own rows are.");
    fputs(".SH ENVIRONMENT\n", stream);
    put_entry(stream, "CUDA_VISIBLE_DEVICES", "Selects and numbers the GPUs that --device sees.");
    put_entry(stream, "NO_COLOR", "Turns colour off, unless it is empty.");
}

void help_man_page(FILE *stream)
{
    fprintf(stream,
            ".TH L2CHASE 1 \"\" \"l2chase %s\" \"User Commands\"\n.nh\n.ad l\n"
            ".SH NAME\nl2chase \\- %s\n"
            ".SH SYNOPSIS\n.B l2chase\n.RI [ COMMAND \"] [\" OPTIONS ]\n"
            ".br\n.B l2chase \\-\\-version\n",
            L2CHASE_VERSION, help_tagline);
    put_text(stream, ".SH DESCRIPTION\n", help_description);
    put_text(stream, ".PP\n", cli_size_help(command_options(command_at(0)).list));
    for (size_t i = 0; command_at(i); i++)
        put_entry(stream, command_at(i)->name, command_at(i)->summary);
    fputs(".SH COMMANDS\n", stream);
    for (size_t i = 0; command_at(i); i++)
        put_command(stream, command_at(i));
    fputs(".SS l2chase help [COMMAND]\nShows the help of the program or of one command.\n", stream);
    put_options(stream, help_options);
    put_exit_statuses(stream);
    put_files_and_environment(stream);
    fputs(".SH SEE ALSO\n.BR gnuplot (1),\n.BR nvidia\\-smi (1)\n", stream);
}
