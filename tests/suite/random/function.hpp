// A random user function, which the model can run and the product can trace.
#pragma once

#include <offhand/detail/function/constructs.hpp>
#include <offhand/detail/tracing.hpp>
#include <optional>

#include "dice.hpp"
#include "twin.hpp"

namespace suite::model {

class Function {
 public:
  struct Captures {
    std::vector<TwinPtr> tables;  ///< loaded from anywhere
    TwinPtr own_places;           ///< one axis, which each element indexes with the last parameter
    TwinPtr bins;                 ///< integers, added to atomically
  };

  /// It assigns to its first `written` parameters, and has no other results; or if none, `results` of them.
  Function(Dice& dice, std::vector<DType> parameters, int written, int results, Captures captures);

  std::vector<DType> result_types() const;
  /// Runs one element. Stores go to the captures' models at once.
  Numbers run(Numbers arguments) const;
  std::vector<offhand::detail::AnyValue> trace(offhand::detail::AnyValues arguments) const;
  std::string text() const;

 private:
  enum class Does : std::uint8_t {
    constant,
    apply,
    assign,
    when,
    loop,
    loop_while,
    load,
    store,
    atomic_add,
    break_if,
    continue_if
  };

  struct Step {
    Does does;
    int result = -1;
    std::vector<int> operands;  ///< for an access: the indices, then the value
    Op op = Op::cast;
    DType type = DType::int32;
    Number number = 0;
    TwinPtr table;  ///< null for the local array
    std::vector<Step> body, otherwise;
  };
  using Steps = std::vector<Step>;
  struct Tracing;

  static constexpr int local_size = 5;

  int declare(Steps& steps, Step step, DType type);
  int constant(Steps& steps, Number number, DType type);
  int apply(Steps& steps, Op op, DType type, std::vector<int> operands);
  int below(Steps& steps, std::int64_t limit);
  Step access(Steps& steps, Does does, const TwinPtr& table);
  void add_step(Steps& steps, int depth);
  void add_block(Steps& steps, int depth);

  /// Gives the step that left the round, if one did.
  std::optional<Does> run(const Steps& steps, Numbers& variables, Tensor& local) const;
  void trace(const Steps& steps, Tracing& tracing) const;
  std::string text(const Steps& steps, const std::string& indent) const;

  Dice& dice_;
  Captures captures_;
  std::vector<DType> types_;
  int parameters_;
  bool has_local_;
  std::optional<Does> innermost_loop_;
  std::vector<int> visible_, assignable_, results_;
  Steps steps_;
};

}  // namespace suite::model
