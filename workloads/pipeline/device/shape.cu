// The pipeline's shape as an initialised variable. The host reads it from the PTX, so it needs no GPU.
#include "workloads/pipeline/device/batch.cuh"

namespace pipeline_runtime {

CONSTANT Shape describe_with_names() {
    Shape shape = describe();
    static_assert(sizeof pipeline_stage_names <= sizeof shape.names, "the stages' names are too long");
    for (unsigned i = 0; i < sizeof pipeline_stage_names; i++)
        shape.names[i] = pipeline_stage_names[i];
    return shape;
}

} // namespace pipeline_runtime

extern "C" {
__device__ pipeline_runtime::Shape pipeline_shape = pipeline_runtime::describe_with_names();
}
