# Writes the function that calls declare_<stem> of every src/methods/<family>/<stem>.cpp.
file(GLOB method_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/methods
     src/methods/*/*.cpp)
list(FILTER method_files EXCLUDE REGEX "^shared/")
foreach(path IN LISTS method_files)
  cmake_path(GET path PARENT_PATH family)
  cmake_path(GET path STEM stem)
  string(APPEND prototypes "void declare_${stem}(Registry& registry);\n")
  string(APPEND calls "  registry.begin_family(\"${family}\");\n  declare_${stem}(registry);\n")
endforeach()
file(CONFIGURE OUTPUT method_list.cpp CONTENT [[
#include "core/registry.h"
namespace overtone {
@prototypes@
void declare_all_methods([ [maybe_unused] ] Registry& registry) {
@calls@}
}
]])
target_sources(overtone PRIVATE ${PROJECT_BINARY_DIR}/method_list.cpp)
