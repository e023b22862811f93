"""Tests through the real compiler. `lit -Dbuild=BUILD -Dcuda=TOOLKIT tests/lit`.

After `%use-device`, programs are built for the GPU if there is one, and else for
the CPU device. Only what that cannot do, such as timing, says `REQUIRES: gpu`.
"""

import os
import shlex
import shutil
import subprocess

import lit.formats

# lit runs this file with these two already defined.
config, lit_config = globals()["config"], globals()["lit_config"]

build = os.path.abspath(lit_config.params["build"])
cuda = lit_config.params["cuda"]
clang = lit_config.params.get("clang", "clang++-22")
llvm_bin = os.path.dirname(os.path.realpath(shutil.which(clang)))

config.name = "warpheat"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".cpp", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "tests/lit")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), llvm_bin, os.environ["PATH"]]
)

found = subprocess.run(
    [os.path.join(llvm_bin, "offload-arch"), "--only=nvptx"],
    capture_output=True,
    text=True,
).stdout.split()
arch = found[0] if found else "sm_90"
config.available_features.add("gpu" if found else "no-gpu")
if os.geteuid() != 0:
    config.available_features.add("not-root")

inputs = os.path.join(config.test_source_root, "Inputs")
toolkit = [f"--cuda-path={cuda}", "-Wno-unknown-cuda-version"]
toolkit += ["-isystem", f"{cuda}/include/cccl", f"-I{inputs}"]
toolkit.append(f"-I{inputs}/../../../include")
folders = [f"-L{cuda}/lib64", f"-L{cuda}/lib"]
folders += [f"-Wl,-rpath,{cuda}/lib64:{cuda}/lib"]
# CMake 3.25 cannot tell this Clang with CUDA 13.
for_cmake = [f"COMPILER={shutil.which(clang)}", "COMPILER_ID=Clang"]
for_cmake += [f"ARCHITECTURES={arch[3:]}", f"FLAGS={shlex.join(toolkit)}"]
scripts = ("check-counts", "check-variants", "check-workload", "make-profile")
for script in (*scripts, "profdata"):
    command = shlex.join(["bash", os.path.join(inputs, script)])
    config.substitutions.append((f"%{script}", command))
config.substitutions += [
    ("%scratch", "rm -rf %t.d && mkdir -p %t.d && cd %t.d"),
    ("%use-device", f"export WARPHEAT_DEVICE={'gpu' if found else 'cpu'}"),
    ("%clang-any-arch", shlex.join([clang, *toolkit])),
    ("%clang", shlex.join([clang, *toolkit, f"--offload-arch={arch}"])),
    ("%host-clang", shlex.quote(clang)),
    ("%cudart-static", shlex.join([*folders, "-lcudart_static"])),
    ("%cudart", shlex.join([*folders, "-lcudart"])),
    ("%cmake-cuda", shlex.join(f"-DCMAKE_CUDA_{setting}" for setting in for_cmake)),
    ("%cuda-bin", shlex.quote(f"{cuda}/bin")),
    ("%device-ptx", "--cuda-device-only -S -o -"),
    ("%arch", arch),
    ("%workloads", shlex.quote(os.path.join(inputs, "../../../bench/workloads"))),
    ("%inputs", shlex.quote(inputs)),
]
