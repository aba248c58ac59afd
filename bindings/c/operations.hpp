// The two tables of operations: those on arrays, and those on the values of a user function.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <variant>

#include "offhand/detail/registry.hpp"
#include "signature.hpp"
#include "trace.hpp"

namespace offhand::c {

using detail::Results;

template <class Result>
class Table {
 public:
  struct Operation {
    Signature signature;
    Results results;
    std::function<Result(const Call&)> run;
  };

  /// What `run` returns says how many results the operation has.
  template <class Run>
  void add(std::string signature, Run run) {
    using Returned = decltype(run(std::declval<const Call&>()));
    if constexpr (std::is_void_v<Returned>) {
      insert(std::move(signature), Results::none, [run](const Call& call) { return run(call), Result{}; });
    } else if constexpr (std::is_same_v<Returned, std::vector<AnyArray>>) {
      insert(std::move(signature), Results::several, run);
    } else {
      insert(std::move(signature), Results::one, [run](const Call& call) { return Result(run(call)); });
    }
  }

  const Operation* find(std::string_view name) const {
    const auto found = operations_.find(name);
    return found == operations_.end() ? nullptr : found->second.get();
  }

  void insert(std::string signature, Results results, std::function<Result(const Call&)> run) {
    auto operation =
        std::make_unique<Operation>(Operation{Signature(std::move(signature)), results, std::move(run)});
    const std::string_view name = operation->signature.name;
    operations_.emplace(name, std::move(operation));
  }

 private:
  std::unordered_map<std::string_view, std::unique_ptr<Operation>> operations_;
};

/// The result is nothing if the operation has none, or has written it to `out` itself.
using ArrayTable = Table<detail::Result>;
using ValueTable = Table<Trace::Entry>;

/// Refuses to put a float in an integer, and the like.
inline void expect_storable(DType target, const detail::Operand& source, const char* operation) {
  detail::storable(detail::Promotion::cpp, target, detail::Input(source), operation);
}

void add_entries(ArrayTable& on_arrays, ValueTable& on_values);
void add_user_functions(ArrayTable& table);
void add_statements(ValueTable& table);

}  // namespace offhand::c
