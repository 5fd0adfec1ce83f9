cmake_minimum_required(VERSION 3.18)
project(oscillators CUDA)
add_executable(oscillators oscillators.cu)
