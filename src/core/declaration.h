#pragma once

#include "core/interval.h"
#include "core/registry.h"
#include "overtone/error.h"

namespace overtone {

namespace detail {

/// Instantiated in declaration.cpp for each type that a parameter or state can have, which keeps
/// the methods quick to compile.
template <class T>
struct Member {
  static void bind(Field& field, T Step::*member);
};

}  // namespace detail

/// The part of a Declaration that does not depend on the method's type.
class DeclarationBase {
 public:
  using Dimensions = std::initializer_list<const char*>;

  void describe(const char* summary, const char* citation = "");

  void needs(const char* input, const char* help);
  void accepts(const char* input, const char* help);
  void accepts_sample_weight();
  void accepts_groups();
  /// The axis may come as an input or as a parameter; `learn` finds it among the inputs.
  void uses_axis();
  /// `learn` and the operations find the choice in their context's seed.
  void is_random();
  void runs_on_device();
  /// These operations, or "fit", reach the values of X only through engine functions that take
  /// Inputs::pending. A pipeline's spectra can then stay on a GPU.
  void takes_pending(Dimensions operations);

  MethodInfo& info;

 protected:
  DeclarationBase(Registry& registry, const char* name, const char* class_name, Kind kind,
                  std::unique_ptr<Step> (*make)());

  template <class T>
  ParameterInfo& bind_parameter(const char* name, T Step::*member, const char* help) {
    ParameterInfo& added = add_parameter(name, help);
    detail::Member<T>::bind(added, member);
    return with_default(added);
  }
  StateInfo& add_state(const char* name, Dimensions shape, const char* help);
  OperationInfo& add_operation(const char* name, Dimensions shape, const char* help);

 private:
  ParameterInfo& add_parameter(const char* name, const char* help);
  ParameterInfo& with_default(ParameterInfo& added) const;
};

/// Fills in a MethodInfo by binding names to the members of `Method`, or of its bases.
template <class Method>
class Declaration : public DeclarationBase {
 public:
  Declaration(Registry& registry, const char* name, const char* class_name, Kind kind)
      : DeclarationBase(registry, name, class_name, kind,
                        [] { return std::unique_ptr<Step>(new Method()); }) {}

  /// The member's initialiser is the default. If that is none, the parameter may be none.
  template <class T, class Owner>
  ParameterInfo& parameter(const char* name, T Owner::*member, const char* help) {
    return bind_parameter(name, of_step<T>(member), help);
  }

  template <class T, class Owner>
  StateInfo& state(const char* name, T Owner::*member, Dimensions shape, const char* help) {
    StateInfo& added = add_state(name, shape, help);
    detail::Member<T>::bind(added, of_step<T>(member));
    return added;
  }

  template <class Result, class Owner>
  OperationInfo& operation(const char* name,
                           Result (Owner::*member)(const Context&, const Inputs&) const,
                           Dimensions shape, const char* help) {
    OperationInfo& added = add_operation(name, shape, help);
    added.run = [member](const Step& step, const Context& context, const Inputs& in) {
      return Value((static_cast<const Method&>(step).*member)(context, in));
    };
    return added;
  }

  /// Gives the method Step::fit_after, and its Python class partial_fit.
  void learns_more(void (Method::*member)(const Method& earlier, const Context&, const Inputs&)) {
    info.learn_more = [member](Step& step, const Step& earlier, const Context& context,
                               const Inputs& in) {
      (static_cast<Method&>(step).*member)(static_cast<const Method&>(earlier), context, in);
    };
  }

 private:
  template <class T>
  static T Step::*of_step(T Method::*member) {
    return static_cast<T Step::*>(member);
  }
};

}  // namespace overtone
