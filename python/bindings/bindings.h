#pragma once

#include <nanobind/nanobind.h>

#include "overtone/pipeline.h"

namespace overtone::python {

List stored_steps(const Pipeline& pipeline);

void bind_arrays(nanobind::module_& module);
void bind_blas(nanobind::module_& module);
void bind_chunks(nanobind::module_& module);
void bind_cubes(nanobind::module_& module);
void bind_methods(nanobind::module_& module);
void bind_pipelines(nanobind::module_& module);
void bind_spectra(nanobind::module_& module);
void bind_validation(nanobind::module_& module);
void bind_searches(nanobind::module_& module);
void bind_tables(nanobind::module_& module);

}  // namespace overtone::python
