// What one handle of an emitted pipeline owns, and how it is set up.
#pragma once

#include "workloads/pipeline/device/support.cu"
#include "workloads/pipeline/emit/project/table.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

static void require(cudaError_t error) {
    if (error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
}

static const EmittedMapping &mapping = emitted_mapping;

struct State {
    Run run = {};
    unsigned seeds = 0, dense_items[MAX_STAGES] = {}, rtc_blocks = 0;
    std::vector<unsigned> sm_ids;
    std::vector<EmittedPosting> postings; // with SMs by id
    std::vector<unsigned> grids;          // of those
    cudaStream_t streams[MAX_STAGES] = {};
    cudaEvent_t events[MAX_STAGES] = {};
    cudaGraphExec_t graph = nullptr; // for run.data
    unsigned *loop_again = nullptr;  // pinned
    std::vector<void *> buffers;

    ~State() {
        if (graph)
            cudaGraphExecDestroy(graph);
        for (unsigned i = 0; i < MAX_STAGES && streams[i]; i++)
            cudaStreamDestroy(streams[i]);
        for (unsigned i = 0; i < MAX_STAGES && events[i]; i++)
            cudaEventDestroy(events[i]);
        cudaFreeHost(loop_again);
        for (void *buffer : buffers)
            cudaFree(buffer);
    }

    void open(unsigned wanted_seeds) {
        seeds = wanted_seeds ? wanted_seeds : mapping.seeds;
        for (unsigned i = 0; i < std::max(mapping.streams, 1u); i++) {
            require(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
            require(cudaEventCreateWithFlags(&events[i], cudaEventDisableTiming));
        }
        require(cudaHostAlloc(&loop_again, sizeof *loop_again, cudaHostAllocMapped));
        run.control = zeros<Control>(1);
        run.binding = zeros<Binding>(1);
        run.limit_ns = mapping.limit_ns;
        find_sm_ids();
        for (unsigned i = 0; i < mapping.step_count; i++)
            resident_blocks(mapping.steps[i].kernel, mapping.steps[i].shared_bytes);
        if (mapping.rtc_blocks_per_sm)
            rtc_blocks = std::min(mapping.rtc_blocks_per_sm, resident_blocks(KERNEL_FIRST, mapping.rtc_shared_bytes)) *
                         sm_ids.size();
        for (unsigned i = 0; i < mapping.posting_count; i++)
            place(mapping.postings[i]);
        for (unsigned s = 0; s < mapping.stage_count; s++)
            open_queue(s);
        find_ranges();
    }

    template <class T> T *zeros(size_t count) {
        size_t bytes = std::max<size_t>(count * sizeof(T), 16);
        buffers.push_back(nullptr);
        require(cudaMalloc(&buffers.back(), bytes));
        require(cudaMemsetAsync(buffers.back(), 0, bytes, streams[0]));
        return (T *)buffers.back();
    }

    void download(void *to, const void *from, size_t bytes, cudaStream_t stream) {
        require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream));
        require(cudaStreamSynchronize(stream));
    }

    // It also loads the kernel, which must not be left until others wait for it.
    static unsigned resident_blocks(unsigned kernel, unsigned shared_bytes) {
        cudaFuncAttributes attributes;
        int blocks;
        require(cudaFuncGetAttributes(&attributes, emitted_kernels[kernel]));
        if ((int)shared_bytes > attributes.maxDynamicSharedSizeBytes)
            require(cudaFuncSetAttribute(emitted_kernels[kernel], cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         shared_bytes));
        require(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, emitted_kernels[kernel], mapping.block_threads,
                                                              shared_bytes));
        if (!blocks)
            throw std::runtime_error("an SM of this GPU cannot hold a block of one of the kernels");
        return blocks;
    }

    void find_sm_ids() {
        int device, count;
        unsigned seen[MAX_SM_IDS + 1], *on_device = zeros<unsigned>(MAX_SM_IDS + 1);
        require(cudaGetDevice(&device));
        require(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
        find_sms<<<4 * count, 256, 0, streams[0]>>>(on_device, count);
        require(cudaGetLastError());
        download(seen, on_device, sizeof seen, streams[0]);
        for (unsigned id = 0; id < MAX_SM_IDS; id++)
            if (seen[id])
                sm_ids.push_back(id);
    }

    // On a GPU with other SMs than the one that it was tuned on, each group gets the same share of them.
    void place(EmittedPosting posting) {
        Place &place = posting.place;
        size_t first = place.first_sm * sm_ids.size() / mapping.tuned_sms;
        size_t end = (place.last_sm + 1) * sm_ids.size() / mapping.tuned_sms;
        if (first == end)
            throw std::runtime_error("this GPU has too few SMs for the mapping's groups; emit it again on this GPU");
        unsigned resident = resident_blocks(posting.kernel, posting.shared_bytes);
        place.first_sm = sm_ids[first];
        place.last_sm = sm_ids[end - 1];
        place.quota = std::min(place.quota, resident);
        place.blocks = place.quota * (end - first);
        postings.push_back(posting);
        grids.push_back(resident * sm_ids.size());
    }

    void open_queue(unsigned s) {
        const EmittedStage &stage = mapping.stages[s];
        Queue &queue = run.queues[s];
        unsigned capacity = mapping.queues >> s & 1 ? std::max(stage.capacity, s ? 1 : seeds) : 1;
        while (1ull << queue.capacity_log2 < capacity)
            queue.capacity_log2++;
        if (queue.capacity_log2 > MAX_CAPACITY_LOG2)
            throw std::runtime_error("too many seeds for one run");
        size_t slots = (size_t)1 << queue.capacity_log2;
        queue.items = zeros<char>(stage.halves * slots * stage.item_bytes);
        queue.stamps = zeros<unsigned>(mapping.posting_count ? slots : 0);
        queue.counters = zeros<unsigned>(queue.counter_count = stage.counters);
        queue.batch = stage.batch;
        queue.keep = stage.keep;
        queue.ancestors = stage.ancestors;
        queue.reused = true;
        if (rtc_blocks && s > 0) {
            queue.stack_items = stack_items_of(slots, stage.item_bytes, rtc_blocks);
            queue.stacks = zeros<char>((size_t)rtc_blocks * queue.stack_items * stage.item_bytes);
        }
    }

    void find_ranges() {
        unsigned *items = zeros<unsigned>(MAX_STAGES);
        void *arguments[] = {&items, &seeds};
        require(cudaLaunchKernel(emitted_kernels[KERNEL_RANGES], 1, 1, arguments, 0, streams[0]));
        download(dense_items, items, sizeof dense_items, streams[0]);
    }
};
