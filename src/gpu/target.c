#include "gpu/target.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

enum { WARP_REGISTER_UNIT = 256 };

// From the CUDA Programming Guide's table of compute capabilities and the toolkit's cuda_occupancy.h. A GPU that is
// present reports its own limits, so this table serves static mode alone.
static const struct {
    int sm, threads, blocks, shared_kib, block_shared_kib;
} known[] = {
    {70, 2048, 32, 96, 96},    {72, 2048, 32, 96, 96},    {75, 1024, 16, 64, 64},    {80, 2048, 32, 164, 163},
    {86, 1536, 16, 100, 99},   {87, 1536, 16, 164, 163},  {88, 1536, 16, 100, 99},   {89, 1536, 24, 100, 99},
    {90, 2048, 32, 228, 227},  {100, 2048, 32, 228, 227}, {101, 1536, 24, 228, 227}, {103, 2048, 32, 228, 227},
    {110, 1536, 24, 228, 227}, {120, 1536, 24, 100, 99},  {121, 1536, 24, 100, 99},
};

bool target_named(const char *arch, Target *target, Error *err) {
    char *suffix = NULL;
    long sm = starts_with(arch, "sm_") && isdigit((unsigned char)arch[3]) ? strtol(arch + 3, &suffix, 10) : 0;
    if (sm < 10 || sm > 9999 || !(equal(suffix, "") || equal(suffix, "a") || equal(suffix, "f")))
        return FAIL_AS(err, ERROR_USAGE, "%s is not an architecture; write it like sm_90", arch);
    if (sm < OLDEST_SM)
        return FAIL_AS(err, ERROR_USAGE, "%s is too old; gpuchar needs sm_%d or later", arch, OLDEST_SM);
    size_t row = 0;
    while (row + 1 < COUNT_OF(known) && known[row + 1].sm <= sm)
        row++;
    *target = (Target){
        .sm = (int)sm,
        .threads_per_sm = known[row].threads,
        .blocks_per_sm = known[row].blocks,
        .registers_per_sm = 65536,
        .shared_per_sm_bytes = 1024 * known[row].shared_kib,
        .shared_per_block_bytes = 1024 * known[row].block_shared_kib,
        .shared_reserved_bytes = sm >= 80 ? 1024 : 0,
        .assumed = known[row].sm != sm,
    };
    snprintf(target->arch, sizeof target->arch, "sm_%d", target->sm);
    return true;
}

int target_resident_blocks(const Target *target, int block_threads, int registers, int shared_bytes) {
    if (block_threads < 1 || block_threads > 1024 || shared_bytes > target->shared_per_block_bytes)
        return 0;
    // Each of an SM's four partitions gives out registers to whole warps, in units.
    int64_t warps = ceil_div(block_threads, WARP_THREADS);
    int64_t warps_by_registers =
        4 * (target->registers_per_sm / 4 / round_up(MAX(registers, 1) * 32L, WARP_REGISTER_UNIT));
    int64_t blocks = MIN(target->blocks_per_sm, MIN(target->threads_per_sm / WARP_THREADS, warps_by_registers) / warps);
    int64_t shared = round_up(shared_bytes + target->shared_reserved_bytes, target->sm >= 80 ? 128 : 256);
    return (int)(shared ? MIN(blocks, target->shared_per_sm_bytes / shared) : blocks);
}

double target_occupancy(const Target *target, int block_threads, int registers, int shared_bytes) {
    int blocks = target_resident_blocks(target, block_threads, registers, shared_bytes);
    return (double)(blocks * round_up(block_threads, WARP_THREADS)) / target->threads_per_sm;
}

int target_full_occupancy_registers(const Target *target) {
    int unit = WARP_REGISTER_UNIT / WARP_THREADS;
    return target->registers_per_sm / target->threads_per_sm / unit * unit;
}
