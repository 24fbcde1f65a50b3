find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's CMake package for libzip fails unless libzip's own commands are installed too.
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)

add_library(sluice-formats STATIC
  ByteStream.cpp
  Conversion.cpp
  Coordinates.cpp
  ElementConversion.cpp
  Elements.cpp
  FieldReader.cpp
  InputFile.cpp
  MatrixMarket.cpp
  MatrixMarketHeader.cpp
  Npy.cpp
  NpyHeader.cpp
  Npz.cpp
  OutputFile.cpp
  Safetensors.cpp
  SafetensorsHeader.cpp
  Shape.cpp
  StorageConversion.cpp
  Value.cpp
  ValueFile.cpp
  Zip.cpp)
target_include_directories(sluice-formats SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_link_libraries(sluice-formats PUBLIC fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${ZIP_LIBRARY})
sluice_precompile(sluice-formats filesystem fmt/format.h)
