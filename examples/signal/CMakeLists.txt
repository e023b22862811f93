# An ordinary CUDA project, which knows nothing of Warpheat.
cmake_minimum_required(VERSION 3.25)
project(Signal LANGUAGES CXX CUDA)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)

add_library(smooth STATIC Smooth.cu)
add_library(peaks SHARED Peaks.cu)

add_executable(signal-test SignalTest.cpp)
target_link_libraries(signal-test PRIVATE smooth peaks)

enable_testing()
add_test(NAME signal COMMAND signal-test)
