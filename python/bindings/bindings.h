#pragma once

#include <nanobind/nanobind.h>

namespace overtone::python {

void bind_methods(nanobind::module_& module);
void bind_pipelines(nanobind::module_& module);
void bind_workflow(nanobind::module_& module);

}  // namespace overtone::python
