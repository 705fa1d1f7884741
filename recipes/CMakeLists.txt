sweepd_library(sweepd_recipes hash/*.cpp yaml/*.cpp row/*.cpp catalog/*.cpp srt/*.cpp matrix/*.cpp changelog/*.cpp
  launch/*.cpp compile/*.cpp identity/*.cpp results/*.cpp review/*.cpp)
target_link_libraries(sweepd_recipes PUBLIC sweepd_base PRIVATE yaml-cpp OpenSSL::Crypto)
