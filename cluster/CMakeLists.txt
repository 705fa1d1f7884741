# What a node runs: no library beyond the C and C++ runtimes, so that the agent can be static.
sweepd_library(sweepd_node process/*.cpp protocol/*.cpp diagnose/*.cpp jobs/*.cpp agent/*/*.cpp site/*.cpp
  transport/requests.cpp)
sweepd_embed(sweepd_node logPatterns ${CMAKE_CURRENT_SOURCE_DIR}/diagnose/patterns.json)
sweepd_embed(sweepd_node readEnergyScript ${CMAKE_CURRENT_SOURCE_DIR}/agent/worker/read_energy.py)
target_link_libraries(sweepd_node PUBLIC sweepd_base)

add_executable(sweepd-agent agent_main.cpp)
target_link_libraries(sweepd-agent PRIVATE sweepd_node)
if(NOT SWEEPD_SANITIZE)
  target_link_options(sweepd-agent PRIVATE -static -s -Wl,--gc-sections,--fatal-warnings)
endif()

if(NOT SWEEPD_AGENT_ONLY)
  sweepd_library(sweepd_cluster transport/shell.cpp transport/staging.cpp transport/remote_site.cpp)
  target_link_libraries(sweepd_cluster PUBLIC sweepd_node sweepd_recipes)
endif()
