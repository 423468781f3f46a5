# The core, its tests and its fuzzers, under AddressSanitizer, UBSan and the standard library's own bounds checks.
find_package(GTest REQUIRED CONFIG PATHS ${TOOLS} NO_DEFAULT_PATH)

set(OPTIMIZATION -O0 CACHE STRING "Quick to compile. Long runs of the fuzzers want more")
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(core PUBLIC ${OPTIMIZATION} -gline-tables-only ${sanitizers}
                       -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/ignored.txt PRIVATE -fsanitize=fuzzer-no-link)
target_compile_definitions(core PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(core PUBLIC ${sanitizers})

file(GLOB tests CONFIGURE_DEPENDS tests/native/*.cpp)
add_executable(core_tests ${tests})
target_precompile_headers(core_tests PRIVATE <gmock/gmock.h>)
target_link_libraries(core_tests PRIVATE core GTest::gmock GTest::gtest_main)

# The mutator reads the schemas in their binary form.
list(TRANSFORM schemas REPLACE ".*/(.*)\\.fbs" "${GENERATED}/\\1.bfbs" OUTPUT_VARIABLE layouts)
add_custom_command(OUTPUT ${layouts} COMMAND ${TOOLS}/bin/flatc --binary --schema -o ${GENERATED} ${schemas} DEPENDS ${schemas})
file(GLOB fuzzer_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
add_executable(fuzzer ${fuzzer_sources} ${layouts})
target_link_libraries(fuzzer PRIVATE core)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
