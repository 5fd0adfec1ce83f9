// The search for a pressure limit. Pressure in PTX only approximates what ptxas needs, since it schedules, unrolls and
// recomputes values, so each try is assembled and the bytes that ptxas still spills say how much further to go.
#include "regdem/placement.h"

#include <math.h>

enum {
    STATIC_SHARED_BYTES = 48 << 10, // more than this per block has to be dynamic, and asked for at launch
    MIN_LIMIT = 4,
    MAX_ASSEMBLIES = 14, // before the tries with the second profile
    PATIENCE = 7,        // failures after which the steps down begin to double
    MAX_REFINEMENTS = 2, // tries, after the first success, at demoting less
    SPILL_COST = 4,      // of a word that ptxas moves, in words that the pass moves
    BLOCK_TRIES = 4,     // with the second profile
};

const char *strategy_name(Strategy strategy) {
    static const char *const names[STRATEGY_COUNT] = {"static", "cfg", "conflict"};
    return names[strategy];
}

typedef struct {
    const Target *target;
    const DemoteRequest *request;
    const Liveness *liveness;
    int threads;
    int own_shared_bytes; // static
    int room_bytes;       // for slots
    int assemblies;
    bool retargets; // for slots past the static limit

    // The best build so far. The traffic is infinite while that still spills, and the words moved rank those that do.
    Binary *binary;
    Demotion *demotion;
    double traffic;
    int words_moved;
    int plain_spill_bytes; // with nothing demoted
} Search;

static bool assemble(Search *search, bool retargeted, Binary *binary, const Resources **resources, Error *err) {
    const DemoteRequest *request = search->request;
    search->assemblies++;
    RegisterCap cap = {request->kernel, request->registers, search->threads, SPILL_LOCAL};
    ShortText arch = module_architecture(&search->liveness->kernel->module, search->target->arch);
    if (!assemble_capped(
            &(Assembly){retargeted ? "sm_90a" : arch.text, 3, request->device_launches, request->ptxas_options}, &cap,
            binary, err))
        return false;
    *resources = binary_kernel(binary, request->kernel);
    if (!*resources)
        return FAIL(err, "ptxas reports nothing about %s", request->kernel);
    if ((*resources)->registers > request->registers)
        return FAIL_AS(err, ERROR_SKIPPED, "ptxas does not go below %d registers for this kernel",
                       (*resources)->registers);
    return true;
}

// Those of the functions that it calls are out of the pass's reach.
static int spilled_words(const Search *search, const Resources *resources) {
    int stored = resources->spill_store_bytes - resources->callee_spill_bytes;
    int in_frame = resources->local_bytes - search->request->local_bytes_allowed;
    return (int)ceil_div(MIN(stored, MAX(in_frame, 1)), 4); // a spill can hide in the frame's padding
}

static int words_moved(const Resources *resources, const Demotion *counts) {
    return SPILL_COST * (resources->spill_store_bytes + resources->spill_load_bytes) / 4 + counts->loads +
           counts->stores;
}

static int dynamic_offset_bytes(const Search *search) {
    return (int)round_up(search->request->dynamic_shared_bytes, 8);
}

// The most shared memory that the slots can take without costing a resident block.
static int find_room(const Search *search) {
    const DemoteRequest *request = search->request;
    int used = (int)round_up(search->own_shared_bytes, MAX(search->liveness->kernel->module.dynamic_alignment, 8)) +
               dynamic_offset_bytes(search);
    int most = search->target->shared_per_block_bytes - used;
    if (!search->retargets &&
        (request->static_shared_only || module_mentions(&search->liveness->kernel->module, "%dynamic_smem_size")))
        most = MIN(most, STATIC_SHARED_BYTES - (used > STATIC_SHARED_BYTES ? search->own_shared_bytes : used));
    int blocks = target_resident_blocks(search->target, search->threads, request->registers, used), room = 0;
    while (room + 128 <= most &&
           target_resident_blocks(search->target, search->threads, request->registers, used + room + 128) == blocks)
        room += 128;
    return room;
}

static bool fits(const Search *search, const Placement *placement) {
    return slot_area_bytes(placement, search->threads) <= search->room_bytes;
}

// Assembles a placement that fits. It becomes the search's result if ptxas spills nothing, or it is the best of
// those that spill while there is no other.
static bool try_placement(Search *search, const Placement *placement, int *spilled, Error *err) {
    int bytes = slot_area_bytes(placement, search->threads);
    bool large = round_up(search->own_shared_bytes, 8) + bytes > STATIC_SHARED_BYTES;
    SlotArea area = {search->threads, large && !search->retargets, .specific = large && search->retargets};
    area.dynamic_offset_bytes = area.dynamic ? dynamic_offset_bytes(search) : 0;
    SCOPED(binary_free) Binary binary = {placement_print(placement, &area)};
    const Resources *resources;
    if (!assemble(search, area.specific, &binary, &resources, err))
        return false;
    *spilled = spilled_words(search, resources);
    if (*spilled && (!isinf(search->traffic) || resources->spill_store_bytes >= search->plain_spill_bytes ||
                     words_moved(resources, &placement->counts) >= search->words_moved))
        return true;
    search->words_moved = words_moved(resources, &placement->counts);
    Binary old = *search->binary;
    binary.instance = old.instance;
    old.instance = NULL;
    *search->binary = binary;
    binary = old;
    *search->demotion = placement->counts;
    search->demotion->dynamic_shared_bytes =
        area.dynamic ? area.dynamic_offset_bytes + bytes : search->request->dynamic_shared_bytes;
    search->traffic = *spilled ? INFINITY : placement->traffic;
    return true;
}

// How near a search came.
typedef struct {
    int spilled_words; // at the lowest limit that fits
    int slot_bytes;    // at the highest that does not, or 0
} Shortfall;

// Limits from `spills` up leave ptxas short, and those from `enough` down are met or need too much shared memory.
static bool search_as_written(Search *search, Shortfall *shortfall, Error *err) {
    int spills = search->liveness->profiles[PROFILE_WRITTEN].peak, enough = MIN_LIMIT - 1;
    int spilled = shortfall->spilled_words, refinements = 0, failures = 0;
    int limit = MIN(spills - spilled / 2, search->request->registers);
    limit = MAX(limit, spills - 2 * spilled - 2); // ptxas has evidently scheduled much of the pressure away
    while (spills - enough > 1 && search->assemblies < MAX_ASSEMBLIES &&
           (isinf(search->traffic) || refinements++ < MAX_REFINEMENTS)) {
        limit = MAX(MIN(limit, spills - 1), enough + 1);
        SCOPED(placement_free)
        Placement placement = placement_create(search->liveness, PROFILE_WRITTEN, limit, search->request);
        if (!fits(search, &placement)) {
            shortfall->slot_bytes = slot_area_bytes(&placement, search->threads);
            enough = limit;
            limit += (shortfall->slot_bytes - search->room_bytes) / (8 * search->threads); // halfway to what fits
        } else if (!try_placement(search, &placement, &spilled, err)) {
            return false;
        } else if (spilled) {
            shortfall->spilled_words = spilled;
            spills = limit;
            failures++;
            limit = isinf(search->traffic) ? limit - MAX(spilled / 2, 1 << MAX(failures - PATIENCE, 0))
                                           : (spills + enough) / 2;
        } else {
            enough = limit;
            limit = MIN((spills + enough + 1) / 2, enough + 4);
        }
    }
    return true;
}

// Looks for a placement with clearly less traffic, from about as many words as ptxas spills by itself.
static bool search_by_blocks(Search *search, int spilled, Error *err) {
    int first = search->liveness->profiles[PROFILE_BLOCKS].peak - MAX(spilled - 1, 1);
    for (int limit = first; limit > first - BLOCK_TRIES && limit >= MIN_LIMIT; limit--) {
        SCOPED(placement_free)
        Placement placement = placement_create(search->liveness, PROFILE_BLOCKS, limit, search->request);
        if (!fits(search, &placement) || placement.traffic > 0.75 * search->traffic)
            break;
        if (!try_placement(search, &placement, &spilled, err))
            return false;
    }
    return true;
}

static bool search_placements(Search *search, int spilled, Error *err) {
    Shortfall shortfall = {spilled};
    if (!search_as_written(search, &shortfall, err) || !search_by_blocks(search, spilled, err))
        return false;
    search->demotion->assemblies = search->assemblies;
    if (!isinf(search->traffic) || (search->request->partial && search->demotion->demoted_registers))
        return true;
    if (shortfall.slot_bytes)
        return FAIL_AS(err, ERROR_SKIPPED,
                       "the shared memory does not fit: %d registers need at least %d bytes of slots per block, and "
                       "only %d are free at that occupancy",
                       search->request->registers, shortfall.slot_bytes, search->room_bytes);
    return FAIL_AS(err, ERROR_SKIPPED,
                   "ptxas still spills %d bytes at %d registers, which it needs for calls, expanded instructions or "
                   "values that cannot be demoted",
                   4 * shortfall.spilled_words, search->request->registers);
}

bool demote_kernel(const Target *target, const char *ptx, const DemoteRequest *request, Binary *binary,
                   Demotion *demotion, Error *err) {
    SCOPED(kernel_free) PtxKernel kernel = {0};
    SCOPED(liveness_free) Liveness liveness = {0};
    if (!kernel_read(ptx, request->kernel, &kernel, err) || !liveness_find(&kernel, &liveness, err))
        return false;
    Search search = {target,
                     request,
                     &liveness,
                     request->block[0] * MAX(request->block[1], 1) * MAX(request->block[2], 1),
                     .binary = binary,
                     .demotion = demotion,
                     .traffic = INFINITY};
    *demotion = (Demotion){.dynamic_shared_bytes = request->dynamic_shared_bytes, .assemblies = 1};

    // ptxas may meet the cap by itself. This is the text of the build that spills locally, so it is often cached.
    char *copy = xstrdup(ptx);
    free(binary->ptx);
    binary->ptx = copy;
    const Resources *resources;
    if (!assemble(&search, false, binary, &resources, err))
        return false;
    int spilled = spilled_words(&search, resources);
    if (!spilled)
        return true;
    if (module_mentions(&kernel.module, "%total_smem_size %aggr_smem_size"))
        return FAIL_AS(err, ERROR_SKIPPED, "the kernel reads the size of its shared memory, which slots would change");
    search.own_shared_bytes = resources->shared_bytes;
    search.words_moved = words_moved(resources, demotion);
    search.plain_spill_bytes = resources->spill_store_bytes;
    // With dynamic shared memory beside it, the program would have to ask for the sum.
    search.retargets = request->may_retarget && target->sm == 90 && !request->dynamic_shared_bytes &&
                       !kernel.module.dynamic_alignment && kernel.module.architecture &&
                       token_is_any(kernel.module.architecture, "sm_90 sm_90a") &&
                       kernel.module.architecture < kernel.entry->start && module_version(&kernel.module) >= 80;
    search.room_bytes = find_room(&search);
    return search_placements(&search, spilled, err);
}

void demotion_describe(const Demotion *demotion, cJSON *metrics) {
    json_set_integer(metrics, "demoted_registers", demotion->demoted_registers);
    json_set_integer(metrics, "slot_bytes", demotion->slot_bytes);
    json_set_integer(metrics, "slot_loads", demotion->loads);
    json_set_integer(metrics, "slot_stores", demotion->stores);
    json_set_integer(metrics, "loads_removed", demotion->loads_removed);
    json_set_integer(metrics, "stores_removed", demotion->stores_removed);
    json_set_integer(metrics, "loads_hoisted", demotion->loads_hoisted);
    json_set_integer(metrics, "assemblies", demotion->assemblies);
}
