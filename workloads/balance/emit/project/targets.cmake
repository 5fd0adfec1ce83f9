if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES ${swept_architecture})
endif()
project(gpuchar_kernels C CXX CUDA)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
find_package(CUDAToolkit REQUIRED)

add_library(gpuchar_kernels SHARED ${library_sources})
target_include_directories(gpuchar_kernels PUBLIC include PRIVATE src)
target_compile_definitions(gpuchar_kernels PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_link_libraries(gpuchar_kernels PRIVATE CUDA::cudart_static m)
set_target_properties(gpuchar_kernels PROPERTIES
    C_STANDARD 11 CUDA_STANDARD 17 C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
    PUBLIC_HEADER include/gpuchar_kernels.h)
install(TARGETS gpuchar_kernels)

# Under add_subdirectory, the library is all that is built.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    add_executable(check ${check_sources})
    target_include_directories(check PRIVATE src)
    target_link_libraries(check PRIVATE gpuchar_kernels CUDA::cudart_static)
    set_target_properties(check PROPERTIES CXX_STANDARD 17 CUDA_STANDARD 17)
    enable_testing()
    add_test(NAME check COMMAND check)
endif()
