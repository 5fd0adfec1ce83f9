# cmake -S examples/library -B build-example -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-example
cmake_minimum_required(VERSION 3.18)
project(spmv CUDA)
find_package(gpuchar 0.1 REQUIRED)
add_executable(spmv spmv.cu)
target_link_libraries(spmv PRIVATE gpuchar::gpuchar)
