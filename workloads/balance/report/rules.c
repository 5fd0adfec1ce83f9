// How the rules did: what a user gets with no search.
#include "workloads/balance/report/rules.h"

#include <math.h>

static const char *const rules[] = {"auto", "auto-prepared"};

static void add_speedup(Table *table, Speedup speedup) {
    table_number(table, speedup.geomean, 2);
    table_number(table, speedup.lowest, 2);
}

// In products of the best baseline on CSR.
static double most_setup(const Group *group, const char *rule) {
    double most = NAN;
    for (size_t row = 0; row < group->times.rows.list.count; row++)
        most = fmax(most, times_value(&group->setups, row, rule) / times_value(&group->times, row, CSR_BASELINE));
    return most;
}

void rules_summarise(const Groups *all, Report *report) {
    Table *table = NULL;
    for (size_t i = 0; i < all->titles.list.count; i++)
        for (size_t k = 0; k < COUNT_OF(rules); k++) {
            const Group *group = &all->groups[i];
            Speedup over_csr = times_speedup(&group->times, rules[k], CSR_BASELINE);
            if (!over_csr.counted)
                continue;
            if (!table) {
                table = report_table(report, "The rules against the best baseline");
                TABLE_COLUMNS(table, ALIGN_LEFT, "problem", "rule");
                TABLE_COLUMNS(table, ALIGN_RIGHT, "datasets", "on CSR", "lowest", "in any format", "lowest",
                              "most set-up, in products");
            }
            TABLE_ROW(table, all->titles.list.items[i], rules[k]);
            table_number(table, (double)over_csr.counted, 0);
            add_speedup(table, over_csr);
            add_speedup(table, times_speedup(&group->times, rules[k], BEST_BASELINE));
            table_number(table, most_setup(group, rules[k]), 1);
        }
}
