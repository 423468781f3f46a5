# The core and its tests, under AddressSanitizer, UBSan and the standard library's own bounds checks.
find_package(GTest REQUIRED CONFIG PATHS ${TOOLS} NO_DEFAULT_PATH)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(core PUBLIC -O0 -gline-tables-only ${sanitizers})
target_compile_definitions(core PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(core PUBLIC ${sanitizers})
# Parsing these would take most of the build's time. The wasm build has no such header, and so finds missing includes.
target_precompile_headers(core PUBLIC <algorithm> <cmath> <deque> <functional> <map> <memory> <optional> <span> <string>
                          <variant> <vector>)

file(GLOB tests CONFIGURE_DEPENDS tests/native/*.cpp)
add_executable(core_tests ${tests})
target_precompile_headers(core_tests PRIVATE <gmock/gmock.h>)
target_link_libraries(core_tests PRIVATE core GTest::gmock GTest::gtest_main)
