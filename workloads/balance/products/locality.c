#include "workloads/balance/products/locality.h"

#include <stdlib.h>

enum { SAMPLED_ENTRIES = 1 << 19, HASH_BITS = 17 };

// A direct-mapped table of the sectors seen stands in for a set. It has four places or more for each entry of a window.
double sectors_per_entry(const Task *task, int64_t window) {
    window = MIN(MIN(window, task->nnz), 1 << (HASH_BITS - 2));
    int64_t windows = MIN(task->nnz, SAMPLED_ENTRIES) / MAX(window, 1), misses = 0;
    int32_t sector_numbers = 32 / (int32_t)precision_bytes(task->precision);
    uint64_t *seen = calloc(1 << HASH_BITS, sizeof *seen);
    for (int64_t i = 0; seen && i < windows; i++) {
        const int32_t *columns = task->host_columns + (task->nnz - window) * (2 * i + 1) / (2 * windows);
        for (int64_t j = 0; j < window; j++) {
            uint32_t sector = (uint32_t)(columns[j] / sector_numbers);
            uint64_t *place = &seen[sector * 0x9E3779B1U >> (32 - HASH_BITS)], tag = (uint64_t)(i + 1) << 32 | sector;
            misses += *place != tag;
            *place = tag;
        }
    }
    free(seen);
    return (double)misses / (double)MAX(windows * window, 1);
}
