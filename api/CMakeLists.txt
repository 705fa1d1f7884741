sweepd_library(sweepd_api
  commands/*.cpp http/*.cpp metrics/*.cpp views/*.cpp export/*.cpp chatops/*/*.cpp routes/*.cpp)
sweepd_embed(sweepd_api openApi ${CMAKE_CURRENT_SOURCE_DIR}/openapi.yaml)
target_link_libraries(sweepd_api
  PUBLIC sweepd_store
  PRIVATE sweepd_web Boost::headers Boost::url OpenSSL::Crypto CURL::libcurl prometheus-cpp::core)

# A library of its own, so that Asio and Beast are compiled in one batch.
sweepd_library(sweepd_server server/*.cpp)
target_link_libraries(sweepd_server PUBLIC sweepd_api PRIVATE Boost::headers Boost::url OpenSSL::SSL CURL::libcurl)
if(SWEEPD_SANITIZE STREQUAL thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Asio fences each handler, which g++ warns that the sanitizer cannot follow.
  target_compile_options(sweepd_server PRIVATE -Wno-tsan)
endif()
