set(library_folder ${PROJECT_BINARY_DIR}/lib/warpheat)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${library_folder})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_SHARED_MODULE_PREFIX "")
configure_file(abi/ModuleSymbol.cuh ${library_folder}/ModuleSymbol.cuh COPYONLY)
configure_file(abi/Hip5.h ${library_folder}/hip5.h COPYONLY)
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/*.py)
foreach(file IN LISTS python_files)
  configure_file(${file} ${library_folder}/${file} COPYONLY)
endforeach()
include(${PROJECT_SOURCE_DIR}/cmake/CudaToolkits.cmake)

# Builds one bitcode file of code that the plugin adds to users' modules.
function(add_bitcode name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  add_library(${name} OBJECT ${arg_SOURCES})
  target_compile_options(${name} PRIVATE -emit-llvm -g0 -nostdinc++ -fno-exceptions -fno-rtti
                                         -fno-sanitize=all ${arg_OPTIONS})
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND llvm-link $<TARGET_OBJECTS:${name}> -o ${name}.bc
    DEPENDS ${name} $<TARGET_OBJECTS:${name}>
    COMMAND_EXPAND_LISTS)
endfunction()

add_bitcode(device-nvptx
  SOURCES device/Counters.cpp device/Nvptx.cpp
  OPTIONS --target=nvptx64-nvidia-cuda -march=sm_80 --cuda-feature=+ptx70 -nogpulib -ffreestanding -O2
          -fno-convergent-functions)

add_bitcode(device-amdgpu
  SOURCES device/Amdgpu.cpp device/Counters.cpp
  OPTIONS --target=amdgcn-amd-amdhsa -nogpulib -ffreestanding -O2 -fno-convergent-functions
          "SHELL:-Xclang -mcode-object-version=none" "SHELL:-Xclang -target-feature -Xclang +dpp")

add_bitcode(device-host SOURCES device/HostDevice.cpp OPTIONS -O2 -fno-stack-protector)
add_subdirectory(device/openmp)

# The unit tests build these too.
set(runtime_core runtime/Drain.cpp runtime/FileName.cpp runtime/Guard.cpp runtime/LaunchFacts.cpp
                 runtime/ModuleCounts.cpp runtime/RawFile.cpp)
set(runtime_linux runtime/linux/LockedFile.cpp runtime/linux/System.cpp)
add_library(warpheat-runtime OBJECT EXCLUDE_FROM_ALL ${runtime_core} ${runtime_linux})
list(APPEND runtime_core runtime/Hooks.cpp runtime/Kernels.cpp runtime/LaunchesFile.cpp
                         runtime/LocalCounts.cpp)
list(APPEND runtime_linux runtime/linux/Process.cpp)
set(runtime_hip runtime/Dispatch.cpp runtime/hip/Backend.cpp runtime/hip/CodeObjects.cpp runtime/hip/Launch.cpp)
set(runtime_options -Os -fno-threadsafe-statics)
add_bitcode(runtime-cuda
  SOURCES ${runtime_core} ${runtime_linux} runtime/Dispatch.cpp runtime/cuda/Backend.cpp
          runtime/cuda/Driver.cpp runtime/cuda/Functions.cpp runtime/cuda/Launch.cpp runtime/cuda/Queries.cpp
          runtime/cuda/Variants.cpp runtime/cuda/Waiting.cpp
  OPTIONS ${runtime_options})
add_bitcode(runtime-openmp
  SOURCES ${runtime_core} ${runtime_linux} runtime/openmp/Backend.cpp runtime/openmp/Launch.cpp
  OPTIONS ${runtime_options})
add_bitcode(runtime-hip
  SOURCES ${runtime_core} ${runtime_linux} ${runtime_hip} runtime/hip/Modules.cpp
  OPTIONS ${runtime_options})
add_bitcode(runtime-signals
  SOURCES runtime/linux/HiddenHandler.cpp runtime/linux/SaveAll.cpp runtime/linux/Signals.cpp runtime/linux/System.cpp
  OPTIONS ${runtime_options})
add_bitcode(runtime-windows
  SOURCES ${runtime_core} ${runtime_hip} runtime/hip/Modules.cpp runtime/windows/Format.cpp
          runtime/windows/LockedFile.cpp runtime/windows/Process.cpp runtime/windows/System.cpp
  OPTIONS ${runtime_options} --target=x86_64-w64-mingw32 -ffreestanding -nostdlibinc -fno-stack-protector)
set_target_properties(runtime-windows PROPERTIES POSITION_INDEPENDENT_CODE OFF)

# This library is loaded into every process of a run, and finds HIP only when it is called.
add_library(hip-modules MODULE ${runtime_core} ${runtime_linux} ${runtime_hip} runtime/hip/Preload.cpp)
target_compile_options(hip-modules PRIVATE ${runtime_options} -nostdinc++ -fno-exceptions -fno-sanitize=all)
target_link_options(hip-modules PRIVATE -nostdlib++ -fno-sanitize=all LINKER:-z,lazy LINKER:--gc-sections)
add_bitcode(cpu-loader SOURCES runtime/CpuLoader.cpp OPTIONS -Os)
add_custom_command(
  OUTPUT cudart-symbols.txt
  COMMAND llvm-nm --extern-only --defined-only --just-symbol-name ${cudart_archives} > cudart-symbols.txt
  DEPENDS ${cudart_archives})
include(${PROJECT_SOURCE_DIR}/cmake/LibraryCalls.cmake)
write_library_calls(${CMAKE_CURRENT_BINARY_DIR}/library-calls.txt "${cuda_header_folders}")

add_library(warpheat-support STATIC
  support/Cache.cpp support/CudaVersions.cpp support/Files.cpp support/Heartbeat.cpp support/LeftOut.cpp support/Outputs.cpp
  support/JobFiles.cpp support/Pipeline.cpp support/Process.cpp support/Signals.cpp support/SourceText.cpp support/Text.cpp
  support/Tokens.cpp support/Toolkits.cpp)
set_source_files_properties(support/CudaVersions.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPHEAT_MAIN_CUDA=${CUDAToolkit_VERSION_MAJOR})
target_include_directories(warpheat-support SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_definitions(warpheat-support PUBLIC WARPHEAT_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpheat-support PUBLIC warpheat-llvm)
target_precompile_headers(warpheat-support
  INTERFACE <llvm/Support/FileSystem.h> <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>)

function(add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  list(TRANSFORM arg_SOURCES PREPEND ${name}/)
  list(TRANSFORM arg_USES PREPEND warpheat-)
  add_library(warpheat-${name} STATIC ${arg_SOURCES})
  target_link_libraries(warpheat-${name} PUBLIC ${arg_USES})
endfunction()

add_part(profile USES support
  SOURCES BuiltKernels.cpp CounterLayout.cpp Counts.cpp GcovCompile.cpp IndexedBounds.cpp Json.cpp KernelsFile.cpp
          LaunchFacts.cpp Mappings.cpp Merge.cpp NvccNames.cpp Profile.cpp Propose.cpp RawShape.cpp RenameRegions.cpp
          Descriptor.cpp Lambdas.cpp PythonOutlines.cpp RunFile.cpp Sources.cpp VariantSet.cpp)
target_precompile_headers(warpheat-profile PUBLIC <llvm/ProfileData/InstrProf.h>)
add_part(counting USES profile SOURCES FieldLayout.cpp FlowGraph.cpp SlotTable.cpp)
add_part(ptx USES counting
  SOURCES Blocks.cpp ClangCode.cpp Conditions.cpp CounterCode.cpp Coverage.cpp Effects.cpp Emit.cpp Graft.cpp
          Instrument.cpp Labels.cpp Location.cpp Module.cpp Numbers.cpp Operation.cpp Plan.cpp SourceMap.cpp
          CubinLines.cpp Detach.cpp Fingerprint.cpp Images.cpp LambdaLine.cpp Names.cpp PythonMarkers.cpp Sites.cpp Twins.cpp)
target_link_libraries(warpheat-ptx PUBLIC ${WARPHEAT_LZ4})
target_precompile_headers(warpheat-ptx PRIVATE <llvm/Analysis/LoopInfo.h>)
add_part(lift USES ptx
  SOURCES Calls.cpp Float.cpp FunctionLifter.cpp Initializers.cpp Integer.cpp Lift.cpp Memory.cpp Move.cpp
          Opaque.cpp Pointers.cpp Signatures.cpp SourceLines.cpp Symbols.cpp Translator.cpp)
target_precompile_headers(warpheat-lift PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/DIBuilder.h>)
add_part(codegen USES lift passes SOURCES Compiler.cpp Kernels.cpp ShortSigns.cpp SideModules.cpp Unrounded.cpp)
add_part(launcher USES codegen
  SOURCES Compiled.cpp Compilers.cpp CpuLink.cpp Grafts.cpp HostAdditions.cpp KeepBlockSizes.cpp Launcher.cpp
          ObjectFiles.cpp ProfileFlags.cpp Profiles.cpp PtxSteps.cpp Ptxas.cpp Registration.cpp clang/Clang.cpp
          clang/Driver.cpp clang/HostCounters.cpp clang/HostObject.cpp clang/Instrument.cpp clang/Job.cpp
          clang/NewRecursion.cpp clang/OnCpu.cpp clang/OpenMp.cpp clang/PlainReplay.cpp clang/Plugin.cpp
          clang/PluginFit.cpp clang/ThroughPtx.cpp clang/Unoptimized.cpp clang/UseProfile.cpp clang/Variants.cpp
          clang/WithPlugin.cpp gcov/Clang.cpp gcov/Gcc.cpp gcov/GccSteps.cpp gcov/Object.cpp gcov/Toolchain.cpp
          nvcc/Counters.cpp nvcc/Depfile.cpp nvcc/DeviceSteps.cpp nvcc/DryRun.cpp nvcc/HostCode.cpp
          nvcc/HostSource.cpp nvcc/LoadedModules.cpp nvcc/Nvcc.cpp nvcc/OnCpu.cpp nvcc/Options.cpp
          nvcc/Preprocessed.cpp nvcc/Stub.cpp)
add_part(build USES launcher
  SOURCES BuildJob.cpp Builds.cpp Claims.cpp GeneratedFiles.cpp ProgramBuilds.cpp ReusedObjects.cpp SetAside.cpp
          Store.cpp TreeBuilds.cpp intercept/Products.cpp)
add_part(jit USES launcher SOURCES Assemble.cpp CodeCounter.cpp Origins.cpp SourceFiles.cpp Substitute.cpp)
add_part(report USES profile
  SOURCES Decisions.cpp Markup.cpp Show.cpp Table.cpp coverage/Cobertura.cpp coverage/Conditions.cpp
          coverage/Coverage.cpp coverage/Gcov.cpp coverage/GcovFile.cpp coverage/GcovFunction.cpp
          coverage/GcovNotes.cpp coverage/Heat.cpp coverage/Json.cpp coverage/Lambdas.cpp coverage/Lcov.cpp
          coverage/LcovRecord.cpp coverage/Load.cpp coverage/Markers.cpp coverage/Statements.cpp coverage/Tables.cpp
          coverage/Python.cpp coverage/Trim.cpp html/Kernels.cpp html/Listing.cpp html/Site.cpp)
set_source_files_properties(report/html/Site.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-c23-extensions
  OBJECT_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/report/html/report.css;${CMAKE_CURRENT_SOURCE_DIR}/report/html/report.js")
add_part(tune USES profile
  SOURCES Checks.cpp Choose.cpp CudaTimer.cpp Experiment.cpp Gpu.cpp KernelTimes.cpp Refine.cpp RehearsalRun.cpp
          Rehearse.cpp Search.cpp TrialRuns.cpp TuneVariants.cpp TuneWeights.cpp Tuner.cpp Workload.cpp)
target_link_libraries(warpheat-tune PRIVATE CUDA::toolkit)
add_part(workflow USES build jit report tune
  SOURCES CompiledProgram.cpp Cover.cpp CoverageOutputs.cpp CoveredModules.cpp CoveredRun.cpp Doctor.cpp
          DriverJobs.cpp LoadedProgram.cpp MissingPieces.cpp Optimize.cpp ProfileCommands.cpp Run.cpp Survey.cpp Training.cpp)

# Lets the sources of a part #embed files that are built here.
function(embed_in name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FILES")
  list(TRANSFORM arg_SOURCES PREPEND ${name}/)
  list(TRANSFORM arg_FILES PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
  target_sources(warpheat-${name} PRIVATE ${arg_FILES})
  set_source_files_properties(${arg_SOURCES} PROPERTIES
    COMPILE_OPTIONS "--embed-dir=${CMAKE_CURRENT_BINARY_DIR};-Wno-c23-extensions"
    OBJECT_DEPENDS "${arg_FILES}")
endfunction()

add_part(passes USES ptx
  SOURCES NamedPasses.cpp
          count/CallHazards.cpp count/CounterPlan.cpp count/DeviceLibrary.cpp count/EmitManifest.cpp
          count/Flush.cpp count/LowerCounters.cpp count/MappingRecords.cpp count/MarkCounters.cpp
          count/MarkSites.cpp count/MoveMappings.cpp count/NewMapping.cpp count/Placement.cpp
          count/PureCallees.cpp count/RegisterCounters.cpp count/RemapMiscounted.cpp
          count/LineGaps.cpp count/MacroArguments.cpp count/SourceLines.cpp count/UniqueNames.cpp
          count/BlockCounts.cpp count/FunctionMapping.cpp count/Recount.cpp count/TrueCounts.cpp
          openmp/InlineRegions.cpp openmp/OpenMp.cpp openmp/OpenMpModel.cpp openmp/Regions.cpp openmp/RemapOpenMp.cpp
          target/AmdgpuTarget.cpp target/Bitcode.cpp target/HostDeviceTarget.cpp target/NvptxTarget.cpp
          target/GenericAddresses.cpp target/LoopAlignment.cpp target/PackedLoads.cpp target/PtxDivisions.cpp
          use/DivergentBranches.cpp use/StaleProfile.cpp
          variants/Bounds.cpp variants/BoundsProgram.cpp variants/BranchFacts.cpp
          variants/Buffers.cpp variants/BuildVariants.cpp variants/Calls.cpp variants/Cooperation.cpp
          variants/CopyKernel.cpp variants/Distances.cpp variants/Exchange.cpp variants/Fields.cpp variants/Flatten.cpp
          variants/HardwareMeaning.cpp variants/Inline.cpp variants/ListFields.cpp variants/Lockstep.cpp
          variants/Memory.cpp variants/MemoryFields.cpp variants/MergeBlocks.cpp variants/Pins.cpp variants/Steering.cpp
          variants/LocalArrays.cpp variants/LowerPins.cpp variants/Sites.cpp variants/SizeLimit.cpp
          variants/Divergence.cpp variants/RepeatedCopies.cpp variants/Reshape.cpp variants/TripCounts.cpp variants/Unroll.cpp variants/Values.cpp
          variants/SideEffects.cpp variants/Twins.cpp variants/Weighted.cpp variants/WideIndices.cpp)
target_precompile_headers(warpheat-passes PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/PassManager.h>)
embed_in(passes SOURCES target/Bitcode.cpp FILES device-amdgpu.bc device-host.bc device-nvptx.bc)

add_part(plugin USES passes
  SOURCES host/LinkRuntime.cpp host/CpuStubs.cpp host/HostApi.cpp host/HostHooks.cpp host/KernelTable.cpp
          host/Runtimes.cpp)
target_compile_definitions(warpheat-plugin PRIVATE WARPHEAT_HOST_ARCH="${CMAKE_SYSTEM_PROCESSOR}")
embed_in(plugin SOURCES host/CpuStubs.cpp host/Runtimes.cpp
  FILES cpu-loader.bc cudart-symbols.txt library-calls.txt runtime-cuda.bc runtime-hip.bc runtime-openmp.bc
        runtime-signals.bc runtime-windows.bc)

add_subdirectory(cpu)

add_library(plugin MODULE plugin/Plugin.cpp)
target_link_libraries(plugin PRIVATE warpheat-plugin)
set_target_properties(plugin PROPERTIES WARPHEAT_LOADED_BY_CLANG ON)

if(WARPHEAT_SANITIZE)
  set(with_plugin env LD_PRELOAD=${sanitizer_library})
endif()

# Sets `with_job` to the flags that load the plugin, with a job of these lines (passes/CompileJob.h).
function(plugin_job name)
  list(JOIN ARGN "\n" lines)
  file(CONFIGURE OUTPUT ${name}.job CONTENT "${lines}\n" @ONLY)
  set(with_job -fpass-plugin=$<TARGET_FILE:plugin> -mllvm -warpheat-job=${CMAKE_CURRENT_BINARY_DIR}/${name}.job
      PARENT_SCOPE)
endfunction()

# The CPU device's stubs alone, to preload into a program that has no HIP file.
plugin_job(cpu-hip cpu-stubs=clang target=gfx cpu-library=$ORIGIN/cpu.so)
add_custom_command(
  OUTPUT ${library_folder}/cpu-hip.so
  COMMAND ${with_plugin} ${CMAKE_C_COMPILER} -shared -fPIC -x c /dev/null -o ${library_folder}/cpu-hip.so
          ${with_job}
  DEPENDS plugin VERBATIM)
add_custom_target(cpu-hip DEPENDS ${library_folder}/cpu-hip.so)

# The launcher links one of these runtimes into each of nvcc's objects.
foreach(purpose trains dispatch)
  plugin_job(nvcc-${purpose} runtime=${purpose})
  add_custom_command(
    OUTPUT ${library_folder}/nvcc-${purpose}.o
    COMMAND ${with_plugin} ${CMAKE_CXX_COMPILER} -std=c++20 -O2 -fPIC -fvisibility=hidden -fno-exceptions -fno-addrsig
            -I${CMAKE_CURRENT_SOURCE_DIR} -DPREFIX=__warpheat_${purpose}_
            ${with_job}
            -c ${CMAKE_CURRENT_SOURCE_DIR}/runtime/cuda/Forwarders.cpp -o ${library_folder}/nvcc-${purpose}.o
    DEPENDS plugin runtime/cuda/Forwarders.cpp abi/ForwardedCalls.h VERBATIM)
  add_custom_target(nvcc-${purpose} DEPENDS ${library_folder}/nvcc-${purpose}.o)
endforeach()

plugin_job(nvcc-cpu cpu-stubs=nvcc)
add_custom_command(
  OUTPUT ${library_folder}/nvcc-cpu.o
  COMMAND ${with_plugin} ${CMAKE_C_COMPILER} -fPIC -fno-addrsig -c -x c /dev/null -o ${library_folder}/nvcc-cpu.o
          ${with_job}
  DEPENDS plugin VERBATIM)
add_custom_target(nvcc-cpu DEPENDS ${library_folder}/nvcc-cpu.o)

# The launcher links these into objects that have gcov's counters.
add_custom_command(
  OUTPUT ${library_folder}/gcov-files.o
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -Os -fPIC -fno-exceptions -fno-addrsig -nostdinc++ -I${CMAKE_CURRENT_SOURCE_DIR}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/runtime/GcovFiles.cpp -o ${library_folder}/gcov-files.o
  DEPENDS runtime/GcovFiles.cpp abi/GcovFolder.h VERBATIM)
plugin_job(gcov-signals catches-signals=1)
add_custom_command(
  OUTPUT ${library_folder}/gcov-signals.o
  COMMAND ${with_plugin} ${CMAKE_C_COMPILER} -Os -fPIC -fno-addrsig -c -x c /dev/null -o ${library_folder}/gcov-signals.o
          ${with_job}
  DEPENDS plugin VERBATIM)
add_custom_target(gcov-files DEPENDS ${library_folder}/gcov-files.o ${library_folder}/gcov-signals.o)

add_library(warpheat-rehearser STATIC
  tune/timer/Compare.cpp tune/timer/Gate.cpp tune/timer/Pieces.cpp tune/timer/Plan.cpp tune/timer/Rehearser.cpp
  tune/timer/Replays.cpp tune/timer/Settings.cpp tune/timer/ReplayBackend.cpp tune/timer/Totals.cpp)
# The timed program may bring an older C++ library.
target_link_options(warpheat-rehearser INTERFACE
  "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>:-static-libstdc++;LINKER:--exclude-libs,ALL>")

# The driver compiles this PTX for whichever GPU the program uses.
add_library(digest-kernel OBJECT tune/timer/DigestKernel.cpp)
target_compile_options(digest-kernel PRIVATE --target=nvptx64-nvidia-cuda -march=sm_60 --cuda-feature=+ptx63 -S
                                             -nogpulib -nostdinc++ -ffreestanding -O2 -g0 -fno-sanitize=all
                                             -Wno-unused-command-line-argument)
add_custom_command(
  OUTPUT digest.ptx
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:digest-kernel> digest.ptx
  DEPENDS digest-kernel $<TARGET_OBJECTS:digest-kernel>)
add_library(timer MODULE tune/timer/Activity.cpp tune/timer/CudaBackend.cpp tune/timer/Timer.cpp digest.ptx)
set_source_files_properties(tune/timer/CudaBackend.cpp PROPERTIES
  COMPILE_OPTIONS "--embed-dir=${CMAKE_CURRENT_BINARY_DIR};-Wno-c23-extensions"
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/digest.ptx)
target_link_libraries(timer PRIVATE warpheat-rehearser CUDA::cupti ${CMAKE_DL_LIBS})
# tune/CudaTimer.cpp puts a link to the user's CUPTI in $ORIGIN.
set_target_properties(timer PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;/usr/local/cuda/lib64;/usr/local/cuda/extras/CUPTI/lib64")
build_for_more_toolkits(timer tune/timer/)
# Except in a package, the timer also looks for the CUPTI that it was built with.
if(NOT CMAKE_SKIP_BUILD_RPATH)
  cmake_path(GET CUDA_cupti_LIBRARY PARENT_PATH cupti_folder)
  set_property(TARGET timer APPEND PROPERTY INSTALL_RPATH ${cupti_folder})
endif()
add_library(hip-timer MODULE tune/timer/HipBackend.cpp tune/timer/HipTimer.cpp)
target_link_libraries(hip-timer PRIVATE warpheat-rehearser ${CMAKE_DL_LIBS})
target_link_options(hip-timer PRIVATE LINKER:-z,lazy)

add_library(openmp-timer MODULE tune/timer/OpenMpBackend.cpp tune/timer/OpenMpTimer.cpp)
target_link_libraries(openmp-timer PRIVATE warpheat-rehearser ${CMAKE_DL_LIBS})

# The driver libraries link against an empty library. Each run replaces that with a symbolic link to the real driver.
file(CONFIGURE OUTPUT Empty.c CONTENT "")
add_library(real-driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.c)
set_target_properties(real-driver PROPERTIES
  OUTPUT_NAME cuda.real LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_library(driver-common OBJECT
  driver/Files.cpp driver/Image.cpp driver/LoadCalls.cpp driver/Lookup.cpp driver/Spawn.cpp driver/jit/Interpose.cpp
  driver/jit/Linkers.cpp driver/jit/Nvrtc.cpp driver/jit/Records.cpp driver/jit/Tools.cpp)
target_compile_options(driver-common PUBLIC -fno-sanitize=all -fvisibility-inlines-hidden)
add_library(driver MODULE
  driver/GraphCalls.cpp driver/LinearizeGraph.cpp driver/GraphVariants.cpp driver/Instance.cpp driver/Job.cpp
  driver/LaunchCalls.cpp driver/ModuleCalls.cpp driver/Modules.cpp
  profile/NvccNames.cpp runtime/Dispatch.cpp runtime/FileName.cpp runtime/Guard.cpp runtime/Kernels.cpp
  runtime/LaunchFacts.cpp runtime/LaunchesFile.cpp runtime/cuda/Queries.cpp runtime/cuda/Variants.cpp
  runtime/linux/LockedFile.cpp runtime/linux/System.cpp)
add_library(counting-driver MODULE
  driver/count/Calls.cpp driver/count/Contexts.cpp driver/count/InstrumentedModules.cpp driver/count/Substitutes.cpp
  ${runtime_core} ${runtime_linux} runtime/cuda/Queries.cpp runtime/cuda/Waiting.cpp)
foreach(library driver counting-driver)
  target_link_options(${library} PRIVATE
    -fno-sanitize=all -static-libstdc++ LINKER:--exclude-libs,ALL,-Bsymbolic,--no-undefined,--no-as-needed
    LINKER:-soname,libcuda.so.1 "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/driver/exports.txt")
  target_link_libraries(${library} PRIVATE driver-common real-driver ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endforeach()

add_library(thread-names MODULE tune/timer/ThreadNames.cpp)
target_compile_options(thread-names PRIVATE -nostdinc++ -fno-exceptions -fno-sanitize=all)
target_link_options(thread-names PRIVATE -nostdlib++ -fno-sanitize=all)

add_library(intercept MODULE build/intercept/Intercept.cpp build/intercept/Generators.cpp
                             build/intercept/Originals.cpp build/intercept/Products.cpp
                             build/intercept/Requests.cpp build/intercept/Writes.cpp)
target_link_libraries(intercept PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(intercept PRIVATE -nostdinc++ -fno-exceptions -fno-sanitize=all)
target_link_options(intercept PRIVATE -nostdlib++ -fno-sanitize=all)

add_executable(warpheat cli/Main.cpp cli/Manuals.cpp)
target_link_libraries(warpheat PRIVATE warpheat-workflow CLI11::CLI11)
add_dependencies(warpheat counting-driver cpu driver cpu-hip gcov-files hip-modules hip-timer intercept nvcc-cpu nvcc-dispatch nvcc-trains
                 ompdevice-amdgcn-amd-amdhsa ompdevice-nvptx64-nvidia-cuda openmp-timer plugin thread-names timer)
foreach(major IN LISTS more_cuda_versions)
  add_dependencies(warpheat cpu-cuda${major} timer-cuda${major})
endforeach()
if(TARGET cpu-driver)
  add_dependencies(warpheat cpu-driver)
endif()
