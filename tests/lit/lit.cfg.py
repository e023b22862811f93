"""Tests through the real compiler. `lit -Dbuild=BUILD -Dcuda=TOOLKIT tests/lit`.

After `%use-device`, programs are built for the GPU if there is one, and else for
the CPU device. Only what that cannot do, such as timing, says `REQUIRES: gpu`.

With `-Dwave=32` or `64`, `%clang` compiles CUDA sources as HIP, and only the tests
run whose `REQUIRES` has `hip` in it, or that width, as in `wave64`.

`write-job` and `read-job`, from Inputs/bin, are for job files (src/abi/JobFile.h).

`%gpu-python` is the Python that ./test installs in BUILD/python, or else the one in
PATH. Each framework that it has is a feature, such as `triton`.

A toolkit from WARPHEAT_MORE_TOOLKITS gives the feature `further-toolkit`.

With `-Dother-clang=CLANG`, `%clang` is that one. For CUDA it must not load the plugin,
and only the tests run that have `REQUIRES: other-clang`.

With `-Dslow` or a GPU, the random tests take more seeds, FetchContent compiles Warpheat
again, and another Clang runs all of its tests.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

import lit.formats

# lit runs this file with these two already defined.
config, lit_config = globals()["config"], globals()["lit_config"]

build = os.path.abspath(lit_config.params["build"])
cuda = lit_config.params["cuda"]
clang = lit_config.params.get("clang", "clang++-22")
llvm_bin = os.path.dirname(os.path.realpath(shutil.which(clang)))

config.name = "warpheat"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cu", ".cpp", ".hip", ".ll", ".ptx", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "tests/lit")
inputs = os.path.join(config.test_source_root, "Inputs")
config.environment["PATH"] = os.pathsep.join(
    [f"{build}/bin", f"{inputs}/bin", llvm_bin, os.environ["PATH"]]
)

root = os.path.normpath(os.path.join(inputs, "../../.."))
wave = lit_config.params.get("wave")


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


hip_flags = output_of("bash", f"{root}/scripts/hip-flags")
has_new_libraries = "-mcode-object-version=5" not in hip_flags
vendor = "amdgpu" if wave else "nvptx"
found = output_of(f"{llvm_bin}/offload-arch", f"--only={vendor}")
if wave:
    config.name += f"-wave{wave}"
    config.test_exec_root += f"-wave{wave}"
    config.limit_to_features = {"hip", f"wave{wave}"}
    config.available_features |= config.limit_to_features
    found = [name for name in found if name.startswith("gfx9") == (wave == "64")]
    narrow = "gfx1100" if has_new_libraries else "gfx1030"
    usual = "gfx90a" if wave == "64" else narrow
else:
    config.available_features.add("cuda")
    usual = "sm_90"
with open(f"{cuda}/include/cuda.h") as header:
    major = re.findall(r"#define CUDA_VERSION (\d\d)", header.read())[0]
cpu_library = f"{build}/lib/warpheat/cpu-cuda{major}.so"
if os.path.exists(cpu_library):
    config.available_features.add("further-toolkit")
    config.name += f"-cuda{major}"
    config.test_exec_root += f"-cuda{major}"
else:
    cpu_library = f"{build}/lib/warpheat/cpu.so"
config.environment["CPU_LIBRARY"] = cpu_library
config.available_features.add(f"cuda-{major}")
arch = found[0].split(":")[0] if found else usual
config.available_features.add("gpu" if found else "no-gpu")
hipcc = f"{build}/hipcc/usr/bin/hipcc"
if os.path.exists(hipcc):
    config.available_features.add("hipcc")
    config.environment.update(HIP_PATH="/usr", HIP_PLATFORM="amd")
    # Without this, hipcc prefers any Clang in /usr/bin to the one that it is given.
    config.environment["HIP_ROCCLR_HOME"] = f"{build}/hipcc/usr"
if not wave and os.path.exists(f"{cuda}/nvvm/bin/cicc"):
    config.available_features.add("nvcc")
libraries = ("cublas_v2.h", "curand.h", "cusolverDn.h", "cusparse.h")
if all(os.path.exists(f"{cuda}/include/{header}") for header in libraries):
    config.available_features.add("cuda-libraries")
if os.path.exists(f"{build}/lib/warpheat/cpu-driver/libcuda.so.1"):
    config.available_features.add("cpu-driver")
if shutil.which("wine") and shutil.which("x86_64-w64-mingw32-ld"):
    config.available_features.add("wine")
if shutil.which("mpirun") and shutil.which("mpicc"):
    config.available_features.add("mpi")
if os.path.exists(f"{build}/CPackConfig.cmake"):
    config.available_features.add("build-tree")
if "preload" in lit_config.params:
    config.available_features.add("asan")
    config.environment["LD_PRELOAD"] = lit_config.params["preload"]
    config.environment["ASAN_OPTIONS"] = os.environ["ASAN_OPTIONS"]
if os.path.exists(f"{root}/.git"):
    config.available_features.add("checkout")
if found or "slow" in lit_config.params:
    config.available_features.add("slow")
if wave:
    config.environment["LEVELS"] = "-O3"
if has_new_libraries:
    config.available_features.add("rocm-6-libraries")
config.environment["OPENMP_GPU"] = arch if found else ""
# Without these, the host device limits a region to the machine's number of threads.
config.environment.update(KMP_TEAMS_THREAD_LIMIT="4096", OMP_NUM_THREADS="8")
if os.geteuid() != 0:
    config.available_features.add("not-root")

toolkit = [f"--cuda-path={cuda}", "-Wno-unknown-cuda-version"]
toolkit += ["-isystem", f"{cuda}/include/cccl"]
host = output_of(clang, "-dumpmachine")[0]
for_openmp = ["-fopenmp", f"--cuda-path={cuda}", "-Wno-unknown-cuda-version"]
for_openmp += ["-Qunused-arguments"]
folders = [f"-L{cuda}/lib64", f"-L{cuda}/lib"]
folders += [f"-Wl,-rpath,{cuda}/lib64:{cuda}/lib"]
shared, static = [*folders, "-lcudart"], [*folders, "-lcudart_static"]
as_hip = [*hip_flags, f"-I{root}/bench/as-hip", "-include", "cuda_runtime.h"]
if wave:
    # The driver links HIP's library itself.
    toolkit, shared, static = [*as_hip, "-x", "hip"], [], []
toolkit += [f"-I{inputs}", f"-I{root}/include"]
other_clang = lit_config.params.get("other-clang")
if other_clang:
    clang_major = output_of(other_clang, "-dumpversion")[0].split(".")[0]
    config.name += f"-clang{clang_major}"
    config.test_exec_root += f"-clang{clang_major}"
if other_clang and wave:
    clang = other_clang
    # Without these, conda-forge's Clang does not find the system's HIP.
    toolkit += ["--no-default-config", "--sysroot=/"]
elif other_clang:
    config.limit_to_features = {"other-clang"}
    config.available_features.add("other-clang")
    plugin_clang = shlex.join([clang, *toolkit, f"--offload-arch={arch}"])
    config.substitutions.append(("%plugin-clang", plugin_clang))
    clang = other_clang
    # The newer driver links with clang-linker-wrapper, which is in another package.
    for libraries in (shared, static):
        libraries += ["--no-offload-new-driver", "-Qunused-arguments"]
# CMake 3.25 cannot identify this Clang with CUDA 13.
for_cmake = [f"COMPILER={shutil.which(clang)}", "COMPILER_ID=Clang"]
for_cmake += [f"ARCHITECTURES={arch[3:]}", f"FLAGS={shlex.join(toolkit)}"]
scripts = ("check-counts", "check-variants", "check-workload", "check-openmp")
scripts += ("check-ptx-counts", "check-grafts", "compare-lines")
nvcc = [f"{cuda}/bin/nvcc", "-std=c++17", f"-I{inputs}", f"-I{root}/include"]
tune_on_cpu = shlex.join(["bash", f"{inputs}/tune-on-cpu", build])
plugin = f"{build}/lib/warpheat/plugin.so"
for script in (*scripts, "entries", "make-profile", "profdata"):
    command = shlex.join(["bash", os.path.join(inputs, script)])
    config.substitutions.append((f"%{script}", command))
cpu_driver = f"{build}/lib/warpheat/cpu-driver"
on_cpu = [f"LD_LIBRARY_PATH={cpu_driver}", "WARPHEAT_DEBUG_TUNE_ON_CPU=1"]
use_driver = "true" if found else shlex.join(["export", *on_cpu])
# The program runs with either driver's library, since both have the same name.
driver_program = [clang, "-std=c++20", f"-I{cuda}/include", f"-L{cpu_driver}", "-lcuda"]
nvrtc_program = [*driver_program, f"-DARCH={arch}", *folders, "-lnvJitLink"]
if all(os.path.exists(f"{cuda}/include/{name}.h") for name in ("nvrtc", "nvJitLink")):
    config.available_features.add("nvrtc")
gpu_python = f"{build}/python/bin/python3"
if not os.path.exists(gpu_python):
    gpu_python = shutil.which("python3")
frameworks = ("cupy", "numba", "torch", "triton")
find_modules = "import importlib.util as u, sys; "
find_modules += "print(*filter(u.find_spec, sys.argv[1:]), sep='\\n')"
modules = output_of(gpu_python, "-c", find_modules, *frameworks)
config.available_features.update(filter(None, modules))
config.substitutions += [
    ("%gpu-python", shlex.quote(gpu_python)),
    ("%nvrtc-program", shlex.join(nvrtc_program)),
    ("%use-driver", use_driver),
    ("%driver-program", shlex.join(driver_program)),
    ("%scratch", "rm -rf %t.d && mkdir -p %t.d && cd %t.d"),
    ("%has-gpu", "true" if found else "false"),
    ("%use-device", f"export WARPHEAT_DEVICE={'gpu' if found else 'cpu'}"),
    ("%clang-any-arch", shlex.join([clang, *toolkit])),
    ("%clang", shlex.join([clang, *toolkit, f"--offload-arch={arch}"])),
    ("%nvcc-any-arch", shlex.join(nvcc)),
    ("%nvcc", shlex.join([*nvcc, f"-arch={arch}"])),
    ("%omp-clang\\+\\+", shlex.join([f"{llvm_bin}/clang++", *for_openmp])),
    ("%omp-clang", shlex.join([f"{llvm_bin}/clang", *for_openmp])),
    ("%omp-target", f"--offload-arch={arch}" if found else f"-fopenmp-targets={host}"),
    ("%omp-triple", "nvptx64-nvidia-cuda" if found else host),
    ("%host-triple", host),
    ("%host-clang", shlex.quote(clang)),
    ("%cudart-static", shlex.join(static)),
    ("%cudart", shlex.join(shared)),
    ("%cmake-cuda", shlex.join(f"-DCMAKE_CUDA_{setting}" for setting in for_cmake)),
    ("%cuda-major", major),
    ("%python", shlex.quote(sys.executable)),
    ("%cuda-bin", shlex.quote(f"{cuda}/bin")),
    ("%device-ptx", "--cuda-device-only -S -o -"),
    ("%arch-number", arch[3:]),
    ("%arch", arch),
    ("%api", "HIP" if wave else "CUDA"),
    ("%bare-hip", shlex.join([clang, "-nogpuinc", "-nogpulib", f"-I{root}/include"])),
    ("%bench", shlex.quote(f"{root}/bench")),
    ("%as-hip", shlex.join(as_hip)),
    ("%hipcc", shlex.quote(hipcc)),
    ("%hip-link", shlex.join([clang, *hip_flags, "--hip-link", "-Qunused-arguments"])),
    ("%lift-ptx", shlex.quote(f"{build}/tests/lift-ptx")),
    ("%tune-on-cpu", tune_on_cpu),
    ("%optimize-run", "warpheat optimize --run" if found else tune_on_cpu),
    ("%opt", shlex.join(["opt", "-S", f"-load-pass-plugin={plugin}"])),
    ("%libraries", shlex.quote(f"{build}/lib/warpheat")),
    ("%rocm", shlex.quote(os.environ.get("ROCM_PATH", "/opt/rocm"))),
    ("%root", shlex.quote(root)),
    ("%build", shlex.quote(build)),
    ("%sources", shlex.quote(f"{root}/src")),
    ("%workloads", shlex.quote(f"{root}/bench/workloads")),
    ("%inputs", shlex.quote(inputs)),
]
