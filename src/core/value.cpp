#include "overtone/value.h"

#include <algorithm>

#include "overtone/error.h"

namespace overtone {

Record::Record(std::initializer_list<std::pair<std::string, Value>> entries) {
  for (const auto& [name, value] : entries) set(name, value);
}

void Record::set(std::string_view name, Value value) {
  const auto place = std::ranges::find(names_, name);
  if (place != names_.end()) {
    values_[place - names_.begin()] = std::move(value);
    return;
  }
  names_.emplace_back(name);
  values_.push_back(std::move(value));
}

const Value* Record::find(std::string_view name) const {
  const auto place = std::ranges::find(names_, name);
  return place == names_.end() ? nullptr : &values_[place - names_.begin()];
}

const Value& Record::at(std::string_view name) const {
  const Value* value = find(name);
  if (value == nullptr) refuse("the entry '", name, "' is missing");
  return *value;
}

Value::Value() = default;
Value::Value(bool flag) : content_(flag) {}
Value::Value(int number) : content_(Index{number}) {}
Value::Value(Index number) : content_(number) {}
Value::Value(double number) : content_(number) {}
Value::Value(const char* words) : content_(std::string(words)) {}
Value::Value(std::string words) : content_(std::move(words)) {}
Value::Value(RealArray array) : content_(std::move(array)) {}
Value::Value(IntegerArray array) : content_(std::move(array)) {}
Value::Value(const Vector& numbers)
    : content_(RealArray{{std::ssize(numbers)}, Storage(numbers.begin(), numbers.end())}) {}
Value::Value(Indices numbers) {
  const Index count = std::ssize(numbers);
  content_ = IntegerArray{{count}, std::move(numbers)};
}
Value::Value(Matrix matrix) {
  Indices dimensions{matrix.rows(), matrix.cols()};
  content_ = RealArray{std::move(dimensions), std::move(matrix).release()};
}
Value::Value(const Names& names) : content_(List(names.begin(), names.end())) {}
Value::Value(List list) : content_(std::move(list)) {}
Value::Value(Record record) : content_(std::move(record)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

namespace {

template <class T>
const T& expect(const Value& value, const char* needed) {
  const T* held = value.get_if<T>();
  if (held == nullptr) refuse("must be ", needed, "; got ", value.describe());
  return *held;
}

/// The elements of an array of either type with the given number of dimensions.
template <class Out>
Out numbers_of(const Value& value, std::size_t dimensions, const char* needed) {
  if (value.shape().size() != dimensions) refuse("must be ", needed, "; got ", value.describe());
  if (const auto* reals = value.get_if<RealArray>()) {
    return {reals->values.begin(), reals->values.end()};
  }
  const Indices& integers = expect<IntegerArray>(value, needed).values;
  return {integers.begin(), integers.end()};
}

}  // namespace

void Value::read(bool& out) const { out = expect<bool>(*this, "true or false"); }
void Value::read(Index& out) const { out = expect<Index>(*this, "a whole number"); }
void Value::read(std::string& out) const { out = expect<std::string>(*this, "text"); }
void Value::read(Vector& out) const { out = numbers_of<Vector>(*this, 1, "a list of numbers"); }

void Value::read(double& out) const {
  const Index* whole = get_if<Index>();
  out = whole != nullptr ? static_cast<double>(*whole) : expect<double>(*this, "a number");
}

void Value::read(Indices& out) const {
  const IntegerArray& array = expect<IntegerArray>(*this, "a list of whole numbers");
  require(array.shape.size() == 1, "must be a flat list of whole numbers");
  out = array.values;
}

void Value::read(Matrix& out) const {
  auto values = numbers_of<Storage>(*this, 2, "a table of numbers");
  out = Matrix(shape()[0], shape()[1], std::move(values));
}

void Value::read(Names& out) const {
  out.clear();
  for (const Value& item : list()) out.push_back(item.as<std::string>());
}

const List& Value::list() const { return expect<List>(*this, "a list"); }
const Record& Value::record() const { return expect<Record>(*this, "a record"); }

Matrix Value::take_matrix() && {
  auto* array = std::get_if<RealArray>(&content_);
  if (array == nullptr || array->shape.size() != 2) return as<Matrix>();
  return {array->shape[0], array->shape[1], std::move(array->values)};
}

Indices Value::shape() const {
  if (const auto* reals = get_if<RealArray>()) return reals->shape;
  if (const auto* integers = get_if<IntegerArray>()) return integers->shape;
  return {};
}

std::string Value::describe() const {
  if (is_none()) return "none";
  if (const auto* flag = get_if<bool>()) return *flag ? "true" : "false";
  if (const auto* whole = get_if<Index>()) return text(*whole);
  if (const auto* real = get_if<double>()) return text("the real number ", *real);
  if (const auto* words = get_if<std::string>()) return text("'", *words, "'");
  if (get_if<List>() != nullptr) return "a list";
  if (get_if<Record>() != nullptr) return "a record";
  Names sizes;
  for (const Index size : shape()) sizes.push_back(text(size));
  return text(get_if<RealArray>() != nullptr ? "real" : "whole", " numbers in the shape (",
              joined(sizes), ")");
}

std::string joined(const Names& names) {
  std::string out;
  for (const std::string& name : names) out += (out.empty() ? "" : ", ") + name;
  return out;
}

}  // namespace overtone
