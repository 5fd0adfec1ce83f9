#include "run/workers/progress.h"

#include "base/host.h"
#include "record/utf8.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double TERMINAL_INTERVAL_S = 0.2, FIRST_LOG_INTERVAL_S = 10, LAST_LOG_INTERVAL_S = 300;

Progress progress_start(void) {
    double now = host_seconds();
    return (Progress){.started_at = now, .shown_at = now, .terminal = isatty(STDERR_FILENO)};
}

bool progress_due(const Progress *progress) {
    // A log gets fewer lines as the run goes on, so that a night's fits on a few screens.
    double log_interval_s =
        fmin(fmax(FIRST_LOG_INTERVAL_S, (progress->shown_at - progress->started_at) / 10), LAST_LOG_INTERVAL_S);
    return host_seconds() - progress->shown_at >= (progress->terminal ? TERMINAL_INTERVAL_S : log_interval_s);
}

ShortText human_duration(double seconds) {
    ShortText result;
    if (seconds < 100)
        snprintf(result.text, sizeof result.text, "%.0f s", seconds);
    else if (seconds < 100 * 60)
        snprintf(result.text, sizeof result.text, "%.0f min", seconds / 60);
    else
        snprintf(result.text, sizeof result.text, "%.1f h", fmin(seconds / 3600, 1e6));
    return result;
}

// A line that wraps cannot be wiped.
static void fit_terminal(char *line) {
    struct winsize size = {0};
    size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    for (size_t length = strlen(line); length > 0 && utf8_width(line) >= columns;) {
        do
            length--;
        while (length > 0 && ((unsigned char)line[length] & 0xC0) == 0x80);
        line[length] = '\0';
    }
}

void progress_show(Progress *progress, size_t cases_done, size_t case_count, double fraction, const char *activity) {
    progress->shown_at = host_seconds();
    double elapsed_s = progress->shown_at - progress->started_at;
    SCOPED(text_free) Text text = {0};
    text_printf(&text, "%zu of %zu cases in %s", cases_done, case_count, human_duration(elapsed_s).text);
    if (fraction > 0 && fraction < 1)
        text_printf(&text, ", about %s left", human_duration(ceil(elapsed_s * (1 - fraction) / fraction)).text);
    text_printf(&text, "%s%.200s", *activity ? ": " : "", activity);
    SCOPED_FREE char *line = utf8_one_line(text.data);
    if (!progress->terminal) {
        notice("%s", line);
        return;
    }
    fit_terminal(line);
    fprintf(stderr, "\r\033[K%s", line);
    progress->visible = true;
}

void progress_clear(Progress *progress) {
    if (progress->visible)
        fputs("\r\033[K", stderr);
    progress->visible = false;
}
