#include "microbench/memory/partitions.h"

#include <string.h>

static const double least_gap_ratio = 1.08, least_agreement = 0.9;
enum { MAX_PARTITIONS = 8 };

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

// The middle of the widest range that holds only one value in 200 and has a tenth on either side, or 0.
static double find_gap(const double *cycles, size_t count) {
    SCOPED_FREE double *sorted = xmalloc(count * sizeof *sorted);
    memcpy(sorted, cycles, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    double middle = 0, widest = least_gap_ratio;
    for (size_t low = count / 10, high = low + count / 200 + 1; high < count - count / 10; low++, high++) {
        if (sorted[high] > sorted[low] * widest) {
            widest = sorted[high] / sorted[low];
            middle = (sorted[low] + sorted[high]) / 2;
        }
    }
    return middle;
}

static bool agree(const double *a, const double *b, int lines, double gap) {
    int same = 0;
    for (int line = 0; line < lines; line++)
        same += (a[line] < gap) == (b[line] < gap);
    return same >= least_agreement * lines;
}

// The group of which most SMs find the line near, or -1 unless there is exactly one.
static int home_of(const Partitions *found, const double *column, int sms, int lines, double gap) {
    int votes[MAX_PARTITIONS] = {0}, home = -1, homes = 0;
    for (int sm = 0; sm < sms; sm++)
        votes[found->of_sm[sm]] += column[(size_t)sm * lines] < gap ? 1 : -1;
    for (int group = 0; group < found->count; group++) {
        home = votes[group] > 0 ? group : home;
        homes += votes[group] > 0;
    }
    return homes == 1 ? home : -1;
}

Partitions partitions_find(const double *cycles, int sms, int lines) {
    Partitions found = {.of_sm = xcalloc(sms, sizeof(int)), .of_line = xcalloc(lines, sizeof(int))};
    size_t count = (size_t)sms * lines, near_count = 0;
    double gap = find_gap(cycles, count);
    const double *first_rows[MAX_PARTITIONS];
    bool is_clear = gap > 0;
    for (int sm = 0; sm < sms && is_clear; sm++) {
        const double *row = cycles + (size_t)sm * lines;
        int group = 0;
        while (group < found.count && !agree(row, first_rows[group], lines, gap))
            group++;
        is_clear = group < MAX_PARTITIONS;
        if (is_clear && group == found.count)
            first_rows[found.count++] = row;
        found.of_sm[sm] = group;
    }
    for (int line = 0; line < lines && is_clear; line++) {
        found.of_line[line] = home_of(&found, cycles + line, sms, lines, gap);
        is_clear = found.of_line[line] >= 0;
    }
    if (!is_clear || found.count < 2) {
        found.count = 0;
        return found;
    }
    for (size_t i = 0; i < count; i++) {
        near_count += cycles[i] < gap;
        *(cycles[i] < gap ? &found.near_cycles : &found.far_cycles) += cycles[i];
    }
    found.near_cycles /= (double)near_count;
    found.far_cycles /= (double)(count - near_count);
    return found;
}

void partitions_free(Partitions *partitions) {
    free(partitions->of_sm);
    free(partitions->of_line);
}
