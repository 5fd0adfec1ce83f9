#include "report/speedup.h"

#include "base/text.h"

void speedup_add(Speedup *speedup, double ratio) {
    if (!isfinite(ratio) || ratio <= 0) {
        speedup->left_out++;
        return;
    }
    speedup->counted++;
    speedup->lowest = fmin(speedup->lowest, ratio);
    speedup->highest = fmax(speedup->highest, ratio);
    speedup->log_sum += log(ratio);
    speedup->geomean = exp(speedup->log_sum / (double)speedup->counted);
}

void speedup_compare(Speedup *speedup, const Timing *timing, const Timing *baseline) {
    size_t before = speedup->counted;
    speedup_add(speedup, baseline->us / timing->us);
    speedup->wins += speedup->counted > before && clearly_faster(timing, baseline);
    speedup->losses += speedup->counted > before && clearly_faster(baseline, timing);
}

char *speedup_basis(Speedup speedup) {
    size_t ties = speedup.counted - speedup.wins - speedup.losses;
    if (speedup.counted == 1 && !speedup.left_out)
        return xstrdup(ties ? " (a tie)" : "");
    Text text = {0};
    text_printf(&text, " (geomean of %zu", speedup.counted);
    if (speedup.left_out)
        text_printf(&text, ", with %zu left out", speedup.left_out);
    const struct {
        size_t count;
        const char *one, *several;
    } outcomes[] = {{speedup.wins, "win", "wins"}, {ties, "tie", "ties"}, {speedup.losses, "loss", "losses"}};
    const char *separator = ":";
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (outcomes[i].count) {
            text_printf(&text, "%s %zu %s", separator, outcomes[i].count,
                        outcomes[i].count == 1 ? outcomes[i].one : outcomes[i].several);
            separator = ",";
        }
    text_append(&text, ")");
    return text_take(&text);
}

char *speedup_text(Speedup speedup, const char *name, const char *baseline) {
    SCOPED_FREE char *basis = speedup_basis(speedup);
    return xformat("%s is %.2f× as fast as %s%s", name, speedup.geomean, baseline, basis);
}
