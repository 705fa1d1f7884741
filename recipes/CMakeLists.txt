sweepd_library(sweepd_recipes hash/*.cpp yaml/*.cpp row/*.cpp catalog/*.cpp srt/*.cpp matrix/*.cpp changelog/*.cpp
  launch/*.cpp compile/*.cpp identity/*.cpp results/*.cpp tuning/*.cpp review/*.cpp)
target_link_libraries(sweepd_recipes PUBLIC sweepd_base PRIVATE Boost::headers yaml-cpp OpenSSL::Crypto)
