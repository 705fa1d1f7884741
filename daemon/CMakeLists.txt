sweepd_library(sweepd_daemon config/*.cpp policy/*.cpp state/*.cpp git/*.cpp
  intake/*.cpp dispatch/*.cpp tracking/*.cpp retention/*.cpp app/*.cpp)
sweepd_embed(sweepd_daemon presetLaunches ${PROJECT_SOURCE_DIR}/deploy/presets.yaml)
set(recipe_scripts ${PROJECT_SOURCE_DIR}/deploy/recipe-scripts)
sweepd_embed(sweepd_daemon prepareScript ${recipe_scripts}/prepare)
sweepd_embed(sweepd_daemon setupScript ${recipe_scripts}/setup-script)
sweepd_embed(sweepd_daemon installDynamoScript ${recipe_scripts}/install-dynamo)
sweepd_embed(sweepd_daemon joinPowerScript ${recipe_scripts}/join-power)
target_link_libraries(sweepd_daemon PUBLIC sweepd_server sweepd_cluster PRIVATE spdlog::spdlog)

sweepd_library(sweepd_cli cli/common/*.cpp cli/client/*.cpp cli/remote/*.cpp cli/local/*.cpp)
sweepd_embed(sweepd_cli demoConfiguration ${PROJECT_SOURCE_DIR}/deploy/demo/sweepd.yaml)
sweepd_embed(sweepd_cli demoRecipes ${PROJECT_SOURCE_DIR}/deploy/demo/demo-master.yaml)
target_link_libraries(sweepd_cli PUBLIC sweepd_daemon)

file(GLOB grammar_sources CONFIGURE_DEPENDS cli/grammar/*.cpp)
add_executable(sweepd main.cpp ${grammar_sources})
target_link_libraries(sweepd PRIVATE sweepd_cli CLI11::CLI11)
add_dependencies(sweepd sweepd-agent sweepd-sim)
