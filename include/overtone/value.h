#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "overtone/matrix.h"

namespace overtone {

class Value;
using List = std::vector<Value>;
using Names = std::vector<std::string>;

/// Row-major arrays of any number of dimensions.
struct RealArray {
  Indices shape;
  Storage values;
};
struct IntegerArray {
  Indices shape;
  Indices values;
};

/// Named values, in the order they were added.
class Record {
 public:
  Record() = default;
  Record(std::initializer_list<std::pair<std::string, Value>> entries);

  void set(std::string_view name, Value value);
  const Value* find(std::string_view name) const;
  /// Throws InvalidInput if there is no such entry.
  const Value& at(std::string_view name) const;
  const Names& names() const { return names_; }
  const List& values() const { return values_; }
  List& values() { return values_; }

 private:
  Names names_;
  List values_;
};

/// A node of the tree in which parameters, fitted state and results travel and are stored.
class Value {
 public:
  using Content = std::variant<std::monostate, bool, Index, double, std::string, RealArray,
                               IntegerArray, List, Record>;

  Value();
  Value(bool flag);
  Value(int number);
  Value(Index number);
  Value(double number);
  Value(const char* words);
  Value(std::string words);
  Value(RealArray array);
  Value(IntegerArray array);
  Value(const Vector& numbers);
  Value(Indices numbers);
  Value(Matrix matrix);
  Value(const Names& names);
  Value(List list);
  Value(Record record);
  template <class T>
  Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  // Defined out of line: the variant's own members are slow to compile in every method's file.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  bool is_none() const { return content_.index() == 0; }
  const Content& content() const { return content_; }
  Content& content() { return content_; }
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&content_);
  }

  // Conversions throw InvalidInput, saying what was needed and what is held.
  void read(bool& out) const;
  void read(Index& out) const;
  void read(double& out) const;
  void read(std::string& out) const;
  void read(Vector& out) const;
  void read(Indices& out) const;
  void read(Matrix& out) const;
  void read(Names& out) const;
  void read(Value& out) const { out = *this; }
  template <class T>
  void read(std::optional<T>& out) const {
    out = is_none() ? std::nullopt : std::optional<T>(as<T>());
  }
  template <class T>
  T as() const {
    T out{};
    read(out);
    return out;
  }
  const List& list() const;
  const Record& record() const;
  /// Moves a two-dimensional array out without copying it.
  Matrix take_matrix() &&;

  /// The dimensions of an array; empty for anything else.
  Indices shape() const;
  /// A short form for messages.
  std::string describe() const;

 private:
  Content content_;
};

/// "a, b, c", for messages.
std::string joined(const Names& names);

}  // namespace overtone
