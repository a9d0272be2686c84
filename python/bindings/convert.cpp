#include "convert.h"

#include <nanobind/stl/string.h>

#include <memory>

#include "overtone/error.h"

namespace overtone::python {
namespace {

template <class Numbers>
nb::object to_numpy(Numbers& array) {
  using Elements = decltype(array.values);
  auto owned = std::make_unique<Elements>(std::move(array.values));
  owned->reserve(1);
  auto* data = owned->data();
  const nb::capsule owner(owned.release(),
                          [](void* held) noexcept { delete static_cast<Elements*>(held); });
  const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
  return nb::ndarray<nb::numpy, typename Elements::value_type>(data, shape.size(), shape.data(),
                                                               owner)
      .cast();
}

template <class Numbers>
bool copy_array(nb::handle object, Value& out) {
  using Element = typename decltype(Numbers::values)::value_type;
  nb::ndarray<const Element, nb::c_contig, nb::device::cpu> array;
  if (!nb::try_cast(object, array, false)) return false;
  out = Numbers{{array.shape_ptr(), array.shape_ptr() + array.ndim()},
                {array.data(), array.data() + array.size()}};
  return true;
}

struct ToPython {
  nb::object operator()(std::monostate /*none*/) const { return nb::none(); }
  nb::object operator()(RealArray& array) const { return to_numpy(array); }
  nb::object operator()(IntegerArray& array) const { return to_numpy(array); }
  nb::object operator()(List& items) const {
    nb::list out;
    for (Value& item : items) out.append(to_python(std::move(item)));
    return out;
  }
  nb::object operator()(Record& record) const {
    nb::dict out;
    for (std::size_t i = 0; i < record.names().size(); ++i) {
      out[nb::cast(record.names()[i])] = to_python(std::move(record.values()[i]));
    }
    return out;
  }
  template <class Scalar>
  nb::object operator()(Scalar& scalar) const {
    return nb::cast(scalar);
  }
};

}  // namespace

nb::object to_python(Value value) { return std::visit(ToPython{}, value.content()); }

Value to_value(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
  if (std::string words; nb::try_cast(object, words)) return words;
  if (Index whole = 0; nb::isinstance<nb::int_>(object)) {
    require(nb::try_cast(object, whole), "a whole number must fit in 64 bits");
    return whole;
  }
  if (nb::isinstance<nb::list>(object)) {
    List items;
    for (const nb::handle item : object) items.push_back(to_value(item));
    return items;
  }
  if (nb::isinstance<nb::dict>(object)) {
    Record record;
    for (const auto [name, item] : nb::borrow<nb::dict>(object))
      record.set(nb::str(name).c_str(), to_value(item));
    return record;
  }
  Value array;
  if (copy_array<RealArray>(object, array) || copy_array<IntegerArray>(object, array)) return array;
  refuse("cannot take a value of type ", nb::inst_name(object).c_str());
}

Inputs to_inputs(const nb::dict& arrays) {
  Inputs inputs;
  for (const auto [key, item] : arrays) {
    const auto name = nb::cast<std::string>(key);
    if (name == "classes") {
      to_value(item).read(inputs.classes);
    } else if (name == "draw") {
      inputs.draw = nb::cast<std::uint64_t>(item);
    } else {
      inputs.set(name, view_of(nb::cast<Array<double, 2>>(item, false)));
    }
  }
  return inputs;
}

Pipeline to_pipeline(const nb::list& steps) {
  Pipeline pipeline;
  for (const nb::handle step : steps) pipeline.add(restore_step(to_value(step)));
  return pipeline;
}

}  // namespace overtone::python
