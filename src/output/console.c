#include "console.h"

#include "base/host.h"
#include "base/text.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, READABLE_WIDTH = 100, BAR_WIDTH = 20 };
static const double progress_delay_s = 1.0;
static const double progress_period_s = 0.1;

static bool takes_escapes(FILE *stream)
{
    const char *term = getenv("TERM");
    return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

struct text_style console_style(FILE *stream)
{
    const char *no_color = getenv("NO_COLOR");
    struct text_style style = {USUAL_WIDTH, takes_escapes(stream) && !(no_color && *no_color)};
    struct winsize window;
    if (ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        style.width = window.ws_col < READABLE_WIDTH ? window.ws_col : READABLE_WIDTH;
    return style;
}

void console_line(const char *label, const char *format, ...)
{
    char text[3 * PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fflush(stdout); /* keeps the order when both go to one file */
    fputs("l2chase: ", stderr);
    if (label)
        fprintf(stderr, console_style(stderr).colour ? "\033[1m%s:\033[0m " : "%s: ", label);
    text_put(stderr, text, strlen(text));
    fputc('\n', stderr);
    fflush(stderr);
}

int console_error(void)
{
    int status = error_status();
    if (status != STATUS_OK && status != STATUS_SIGNAL + SIGPIPE) /* `| head` is no news */
        console_line(NULL, "%s", error_text());
    return status;
}

static double now_s(void)
{
    return host_now_ns() / 1e9;
}

struct progress progress_start(bool quiet)
{
    return (struct progress){.enabled = !quiet && takes_escapes(stderr),
                             .next_s = now_s() + progress_delay_s};
}

void progress_show(struct progress *progress, const char *what, size_t done, size_t total)
{
    if (!progress->enabled || now_s() < progress->next_s)
        return;
    int filled = total == 0 ? 0 : done >= total ? BAR_WIDTH : (int)(done * BAR_WIDTH / total);
    char line[READABLE_WIDTH];
    snprintf(line, console_style(stderr).width, "[%-*.*s] %zu/%zu %s", BAR_WIDTH, filled,
             "####################", done, total, what);
    fputc('\r', stderr);
    text_put(stderr, line, strlen(line));
    fputs("\033[K", stderr);
    fflush(stderr);
    progress->visible = true;
    progress->next_s = now_s() + progress_period_s;
}

void progress_hide(struct progress *progress)
{
    if (!progress->visible)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    progress->visible = false;
    progress->next_s = 0; /* the next step brings it back at once */
}
