#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "call.h"
#include "core/table_text.h"

namespace overtone::python {
namespace {

nb::object parse_table(nb::object settings, std::string_view lines, char separator, char decimal,
                       Index width, Index first, Index count) {
  ParsedRows rows = Call(std::move(settings)).run([&](const Context& context) {
    return parse_rows(context, lines, {separator, decimal, width, first, count});
  });
  return nb::make_tuple(to_python(std::move(rows.spectra)), rows.rest,
                        to_python(std::move(rows.plain)));
}

}  // namespace

void bind_tables(nb::module_& module) { module.def("parse_rows", &parse_table); }

}  // namespace overtone::python
