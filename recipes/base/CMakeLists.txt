# Shared with the static agent, so it needs no library at run time.
sweepd_library(sweepd_base *.cpp)
target_include_directories(sweepd_base SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
target_compile_definitions(sweepd_base PUBLIC FMT_HEADER_ONLY=1)
