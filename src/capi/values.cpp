#include "capi/values.h"

#include <memory>

#include "capi/guard.h"

namespace overtone::capi {
namespace {

constexpr Index kMostArrayValues = Index{1} << 40;

void check_array(const void* data, Index rows, Index columns, const char* name) {
  require(rows >= 0 && columns >= 0 && rows <= kMostArrayValues / std::max<Index>(columns, 1), name,
          " cannot have ", rows, " x ", columns, " values");
  require(data != nullptr || rows * columns == 0, name, " is NULL");
}

template <class Make>
overtone_status set_entry(overtone_values* values, const char* name, Make make) {
  return guarded([&](const Context& /*context*/) {
    const std::string key = needed(name, "name");
    needed(values, "values")->set(key, make());
  });
}

const Value& entry(const overtone_values* values, const char* name) {
  const Value* found = needed(values, "values")->find(needed(name, "name"));
  require(found != nullptr, "there is no value '", name, "'; overtone_name_at lists them");
  return *found;
}

}  // namespace

MatrixView checked_view(const double* numbers, Index rows, Index columns, const char* name) {
  check_array(numbers, rows, columns, name);
  return {numbers, rows, columns};
}

}  // namespace overtone::capi

using namespace overtone;
using namespace overtone::capi;

void overtone_values::set(const std::string& name, Value value) {
  if (entries.insert_or_assign(name, std::move(value)).second) names.push_back(name);
}

const Value* overtone_values::find(const std::string& name) const {
  const auto place = entries.find(name);
  return place == entries.end() ? nullptr : &place->second;
}

Record overtone_values::record() const {
  Record out;
  for (const std::string& name : names) out.set(name, *find(name));
  return out;
}

void overtone_values::add_results(const std::string& name, Value value) {
  const std::string folder = name.empty() ? "" : name + "/";
  if (auto* record = std::get_if<Record>(&value.content())) {
    for (std::size_t i = 0; i < record->names().size(); ++i)
      add_results(folder + record->names()[i], std::move(record->values()[i]));
  } else if (auto* list = std::get_if<List>(&value.content())) {
    set(name, RealArray{{}, {static_cast<double>(list->size())}});
    for (Index i = 0; Value & item : *list) add_results(text(folder, i++), std::move(item));
  } else if (const auto* integers = value.get_if<IntegerArray>()) {
    set(name, RealArray{integers->shape, {integers->values.begin(), integers->values.end()}});
  } else if (const auto* flag = value.get_if<bool>()) {
    set(name, RealArray{{}, {*flag ? 1.0 : 0.0}});
  } else if (value.get_if<Index>() != nullptr || value.get_if<double>() != nullptr) {
    set(name, RealArray{{}, {value.as<double>()}});
  } else if (!value.is_none()) {
    set(name, std::move(value));
  }
}

overtone_status overtone_values_create(overtone_values** values) {
  return guarded([&](const Context& /*context*/) {
    needed(values, "values");
    *values = std::make_unique<overtone_values>().release();
  });
}

void overtone_values_free(overtone_values* values) { delete values; }

overtone_status overtone_set_flag(overtone_values* values, const char* name, int flag) {
  return set_entry(values, name, [&] { return flag != 0; });
}

overtone_status overtone_set_integer(overtone_values* values, const char* name, int64_t integer) {
  return set_entry(values, name, [&] { return integer; });
}

overtone_status overtone_set_number(overtone_values* values, const char* name, double number) {
  return set_entry(values, name, [&] { return number; });
}

overtone_status overtone_set_text(overtone_values* values, const char* name, const char* text) {
  return set_entry(values, name, [&] { return text != nullptr ? Value(text) : Value(); });
}

overtone_status overtone_set_texts(overtone_values* values, const char* name,
                                   const char* const* texts, int64_t count) {
  return set_entry(values, name, [&] {
    check_array(texts, count, 1, name);
    Names out;
    for (Index i = 0; i < count; ++i) out.emplace_back(needed(texts[i], "a text"));
    return out;
  });
}

overtone_status overtone_set_integers(overtone_values* values, const char* name,
                                      const int64_t* integers, int64_t count) {
  return set_entry(values, name, [&] {
    check_array(integers, count, 1, name);
    return Indices(integers, integers + count);
  });
}

overtone_status overtone_set_numbers(overtone_values* values, const char* name,
                                     const double* numbers, int64_t count) {
  return set_entry(values, name, [&] {
    check_array(numbers, count, 1, name);
    return Vector(numbers, numbers + count);
  });
}

overtone_status overtone_set_matrix(overtone_values* values, const char* name,
                                    const double* numbers, int64_t rows, int64_t columns) {
  return set_entry(values, name,
                   [&] { return Matrix(checked_view(numbers, rows, columns, name)); });
}

const char* overtone_name_at(const overtone_values* values, int64_t place) {
  const bool held = values != nullptr && place >= 0 && place < std::ssize(values->names);
  return held ? values->names[place].c_str() : nullptr;
}

overtone_status overtone_get_numbers(const overtone_values* values, const char* name,
                                     const double** numbers, int64_t* rows, int64_t* columns) {
  return guarded([&](const Context& /*context*/) {
    const Value& value = entry(values, name);
    const auto* array = value.get_if<RealArray>();
    require(array != nullptr, name, " is not an array of numbers; it is ", value.describe());
    *needed(numbers, "numbers") = array->values.data();
    Index width = 1;
    for (std::size_t d = 1; d < array->shape.size(); ++d) width *= array->shape[d];
    if (rows != nullptr) *rows = array->shape.empty() ? 1 : array->shape[0];
    if (columns != nullptr) *columns = width;
  });
}

overtone_status overtone_get_text(const overtone_values* values, const char* name,
                                  const char** text) {
  return guarded([&](const Context& /*context*/) {
    const Value& value = entry(values, name);
    const auto* words = value.get_if<std::string>();
    require(words != nullptr, name, " is not text; it is ", value.describe());
    *needed(text, "text") = words->c_str();
  });
}
