# For rattler-build. It packs the installation that scripts/package has made.
package:
  name: warpheat
  version: ${{ env.get("WARPHEAT_VERSION") }}

source:
  path: ../build/package/installed
  use_gitignore: false

build:
  string: "0"
  script: cp -a bin include lib share "$PREFIX"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28
    # conda-forge's compilers bring `as` and `ld` only under longer names.
    - binutils

about:
  summary: Profile-guided optimization and coverage for GPU code
  license: Apache-2.0 WITH LLVM-exception
  license_file:
    - share/doc/warpheat/LICENSE
    - share/doc/warpheat/licenses/
