sweepd_library(sweepd_store */*.cpp)
sweepd_embed(sweepd_store migration001 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/001.sql)
sweepd_embed(sweepd_store migration002 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/002.sql)
target_link_libraries(sweepd_store PUBLIC sweepd_recipes PRIVATE SQLite::SQLite3)
