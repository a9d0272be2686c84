#pragma once

#include <nanobind/nanobind.h>

namespace overtone::python {

void bind_arrays(nanobind::module_& module);
void bind_chunks(nanobind::module_& module);
void bind_cubes(nanobind::module_& module);
void bind_methods(nanobind::module_& module);
void bind_pipelines(nanobind::module_& module);
void bind_validation(nanobind::module_& module);
void bind_searches(nanobind::module_& module);
void bind_tables(nanobind::module_& module);

}  // namespace overtone::python
