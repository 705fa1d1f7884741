sweepd_library(sweepd_recipes */*.cpp)
target_link_libraries(sweepd_recipes PRIVATE yaml-cpp OpenSSL::Crypto)
