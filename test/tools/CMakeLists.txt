sluice_unit_test(sluice-formats-test
  SOURCES
    formats/ConversionTest.cpp
    formats/MatrixMarketTest.cpp
    formats/NarrowFloatTest.cpp
    formats/NpyTest.cpp
    formats/NpzTest.cpp
    formats/ValueFileTest.cpp
  LIBRARIES sluice-formats)
sluice_precompile(sluice-formats-test filesystem fmt/format.h gmock/gmock.h)
target_compile_options(sluice-formats-test PRIVATE -O0)
