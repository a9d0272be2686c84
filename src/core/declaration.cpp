#include "core/declaration.h"

namespace overtone::detail {
namespace {

template <class T>
constexpr const char* kTypeName = "";
template <>
constexpr const char* kTypeName<bool> = "flag";
template <>
constexpr const char* kTypeName<Index> = "integer";
template <>
constexpr const char* kTypeName<double> = "number";
template <>
constexpr const char* kTypeName<std::string> = "text";
template <>
constexpr const char* kTypeName<Names> = "texts";
template <>
constexpr const char* kTypeName<Vector> = "numbers";
template <>
constexpr const char* kTypeName<Indices> = "integers";
template <>
constexpr const char* kTypeName<Matrix> = "matrix";
template <>
constexpr const char* kTypeName<Interval> = "interval";
template <>
constexpr const char* kTypeName<WholeInterval> = "whole interval";
template <class T>
constexpr const char* kTypeName<std::optional<T>> = kTypeName<T>;

template <class T>
Value value_of(const T& member) {
  return Value(member);
}

template <class T>
Value value_of(const IntervalOf<T>& interval) {
  if (interval.low == interval.high) return interval.low;
  return std::vector<T>{interval.low, interval.high};
}

template <class T>
Value value_of(const std::optional<T>& maybe) {
  return maybe ? value_of(*maybe) : Value();
}

template <class T>
void read(const Value& value, T& member) {
  value.read(member);
}

template <class T>
void read(const Value& value, IntervalOf<T>& interval) {
  const auto ends =
      value.shape().empty() ? std::vector<T>(2, value.as<T>()) : value.as<std::vector<T>>();
  require(ends.size() == 2, "must be one value, or a pair (low, high); got ", ends.size(),
          " values");
  require(ends[0] <= ends[1], "must be (low, high) in that order; got (", ends[0], ", ", ends[1],
          ")");
  interval = {ends[0], ends[1]};
}

template <class T>
void read(const Value& value, std::optional<T>& maybe) {
  T member{};
  if (!value.is_none()) read(value, member);
  maybe = value.is_none() ? std::nullopt : std::optional<T>(std::move(member));
}

}  // namespace

template <class T>
void Member<T>::bind(Field& field, T Step::*member) {
  field.type = kTypeName<T>;
  field.get = [member](const Step& step) { return value_of(step.*member); };
  field.set = [member](Step& step, const Value& value) { read(value, step.*member); };
}

template struct Member<bool>;
template struct Member<Index>;
template struct Member<double>;
template struct Member<std::string>;
template struct Member<Names>;
template struct Member<Vector>;
template struct Member<Indices>;
template struct Member<Matrix>;
template struct Member<Interval>;
template struct Member<WholeInterval>;
template struct Member<Value>;
template struct Member<std::optional<Index>>;
template struct Member<std::optional<double>>;
template struct Member<std::optional<std::string>>;
template struct Member<std::optional<Names>>;
template struct Member<std::optional<Vector>>;
template struct Member<std::optional<Indices>>;
template struct Member<std::optional<Matrix>>;
template struct Member<std::optional<Interval>>;
template struct Member<std::optional<WholeInterval>>;

}  // namespace overtone::detail

namespace overtone {

DeclarationBase::DeclarationBase(Registry& registry, const char* name, const char* class_name,
                                 Kind kind, std::unique_ptr<Step> (*make)())
    : info(registry.add(name, class_name, kind)) {
  info.make = make;
}

void DeclarationBase::describe(const char* summary, const char* citation) {
  info.summary = summary;
  info.citation = citation;
}

void DeclarationBase::needs(const char* input, const char* help) {
  info.inputs.push_back({input, help, true});
}

void DeclarationBase::accepts(const char* input, const char* help) {
  info.inputs.push_back({input, help, false});
}

void DeclarationBase::accepts_sample_weight() {
  accepts("sample_weight", "A weight of two repeats the row.");
}

void DeclarationBase::accepts_groups() {
  accepts("groups", "Rows with the same label stay together.");
}

void DeclarationBase::uses_axis() {
  accepts("wavelengths", "The position of each channel.");
  bind_parameter("wavelengths", &Step::wavelengths_,
                 "The position of each channel, unless it is given when fitting.");
}

void DeclarationBase::is_random() {
  bind_parameter("random_state", &Step::random_state_,
                 "Seed of the random numbers; none means 0. Two of one method draw alike from one "
                 "seed, so in a scikit-learn pipeline give each its own.")
      .at_least(0);
}

void DeclarationBase::takes_pending(Dimensions operations) {
  info.takes_pending.insert(info.takes_pending.end(), operations.begin(), operations.end());
}

void DeclarationBase::runs_on_device() {
  bind_parameter("device", &Step::device_, "Where fitting runs.")
      .one_of({"auto", "cpu", "scalar", "cuda", "webgpu"});
}

ParameterInfo& DeclarationBase::add_parameter(const char* name, const char* help) {
  ParameterInfo& added = info.parameters.emplace_back();
  added.name = name;
  added.help = help;
  return added;
}

ParameterInfo& DeclarationBase::with_default(ParameterInfo& added) const {
  added.initial = added.get(*info.make());
  added.nullable = added.initial.is_none();
  return added;
}

StateInfo& DeclarationBase::add_state(const char* name, Dimensions shape, const char* help) {
  StateInfo& added = info.state.emplace_back();
  added.name = name;
  added.help = help;
  added.shape.assign(shape.begin(), shape.end());
  return added;
}

OperationInfo& DeclarationBase::add_operation(const char* name, Dimensions shape,
                                              const char* help) {
  OperationInfo& added = info.operations.emplace_back();
  added.name = name;
  added.help = help;
  added.shape.assign(shape.begin(), shape.end());
  return added;
}

}  // namespace overtone
