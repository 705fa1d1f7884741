# Shared with the static agent, so it needs no library at run time.
sweepd_library(sweepd_base *.cpp)
target_link_libraries(sweepd_base PUBLIC fmt::fmt-header-only)
