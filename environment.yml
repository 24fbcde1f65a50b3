# What a build needs, for systems that are not Debian. docs/installing.md has the commands.
name: sluice
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22
  - clangxx=22
  - cli11
  - cmake>=3.25
  - dlpack>=0.6
  - flatbuffers
  - fmt
  - libzip
  - lld=22
  - llvmdev=22
  - mlir=22
  - ninja
  - nlohmann_json
  - onnx
  - pip
  - protobuf-c
  - python>=3.11
  - xxhash
  - zlib
  - zstd-static
