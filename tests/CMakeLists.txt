find_package(GTest REQUIRED)
find_program(WARPHEAT_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

add_executable(unit-tests
  unit/BoundsTest.cpp unit/CountingTest.cpp unit/FieldLayoutTest.cpp unit/HostDevice.cpp unit/LauncherTest.cpp unit/LaunchTest.cpp
  unit/NvccTest.cpp unit/ProfileTest.cpp unit/PtxCountingTest.cpp unit/PtxTest.cpp unit/PtxThread.cpp
  unit/DetachTest.cpp unit/FingerprintTest.cpp unit/ImagesTest.cpp unit/OutputTest.cpp unit/PackedTest.cpp
  unit/CoverageTest.cpp unit/RandomProgram.cpp unit/RehearsalTest.cpp unit/RuntimeTest.cpp
  unit/DescriptorTest.cpp unit/JobFileTest.cpp unit/SchedulerTest.cpp unit/SearchTest.cpp unit/TunerTest.cpp)
target_link_libraries(unit-tests PRIVATE warpheat-cpu-run warpheat-launcher warpheat-passes
                                         warpheat-rehearser warpheat-report warpheat-runtime warpheat-tune
                                         GTest::gmock_main)
target_precompile_headers(unit-tests PRIVATE <gmock/gmock.h>)
target_compile_options(unit-tests PRIVATE -O1)

add_library(cpu-timer MODULE tools/CpuTimer.cpp)
target_link_libraries(cpu-timer PRIVATE warpheat-rehearser ${CMAKE_DL_LIBS})
set_target_properties(cpu-timer PROPERTIES PREFIX "")

add_executable(lift-ptx tools/LiftPtx.cpp)
target_link_libraries(lift-ptx PRIVATE warpheat-codegen)

# The readers are compiled again, so that the fuzzer sees their branches.
set(readers build/intercept/Products
            launcher/clang/Job launcher/ProfileFlags launcher/Ptxas launcher/nvcc/DryRun launcher/nvcc/Preprocessed
            launcher/nvcc/Stub lift/Calls lift/Float lift/FunctionLifter lift/Initializers lift/Integer
            lift/Memory lift/Move lift/Opaque lift/Pointers lift/Signatures lift/Symbols lift/Translator
            profile/IndexedBounds profile/Json profile/KernelsFile profile/LaunchFacts profile/Mappings
            profile/NvccNames profile/RawShape profile/Sources ptx/Blocks ptx/Conditions ptx/Coverage
            ptx/Effects ptx/Graft ptx/Labels ptx/Location ptx/Module ptx/Numbers ptx/Operation ptx/SourceMap
            ptx/CubinLines ptx/Detach ptx/Fingerprint ptx/Images ptx/Names
            report/coverage/Conditions report/coverage/GcovNotes report/coverage/Statements
            runtime/FileName runtime/linux/System support/SourceText support/Text support/Tokens)
list(TRANSFORM readers REPLACE .+ ../src/\\0.cpp)
add_library(fuzzed-readers OBJECT ${readers})
target_compile_options(fuzzed-readers
  PUBLIC -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_precompile_headers(fuzzed-readers PRIVATE <llvm/Analysis/LoopInfo.h> <llvm/IR/IRBuilder.h>)
target_link_libraries(fuzzed-readers PUBLIC warpheat-launcher)
# With a second compile command, clang-tidy would check each reader twice.
set_target_properties(fuzzed-readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_executable(fuzz fuzz/Fuzz.cpp)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzz PRIVATE fuzzed-readers)
add_test(NAME fuzz COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run $<TARGET_FILE:fuzz> 1)

# The toolkit is located by ptxas, since in a conda toolkit nvcc's folder holds nothing else.
find_program(WARPHEAT_PTXAS ptxas HINTS ${CUDAToolkit_ROOT}/bin ${CUDAToolkit_BIN_DIR} REQUIRED)
cmake_path(SET toolkit NORMALIZE ${WARPHEAT_PTXAS}/../..)
add_test(NAME unit COMMAND unit-tests --gtest_brief=1)
# Some tests wait for a timeout, and leave their core idle.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR workers "${cores} + 1")
set(lit ${WARPHEAT_LIT} -j${workers} -sv --no-progress-bar -Dbuild=${PROJECT_BINARY_DIR} -Dcuda=${toolkit}
        -Dclang=${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_SOURCE_DIR}/lit)
add_test(NAME lit COMMAND ${lit} --show-unsupported "--filter-out=::.hip/|full-memory")
# This test fills the GPU, so the allocations of any test beside it would fail.
add_test(NAME full-memory COMMAND ${lit} --show-unsupported --filter=full-memory)
set_tests_properties(full-memory PROPERTIES RUN_SERIAL TRUE)
add_test(NAME hip-wave64 COMMAND ${lit} -Dwave=64)
add_test(NAME hip-wave32 COMMAND ${lit} -Dwave=32)
