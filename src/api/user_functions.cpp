// Traces a function over broadcast arguments, and hands the call to the evaluator.
#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "api/nan_trap.hpp"
#include "api/tracing.hpp"
#include "exec/exec.hpp"
#include "graph/atomic_updates.hpp"

namespace offhand::api {
namespace {

/// Something that a function writes.
struct Written {
  const graph::View* view;
  int argument;  ///< -1 for a captured array
};

std::string describe(const Written& written) {
  const std::string what =
      written.argument < 0 ? "a captured array" : fmt::format("argument {}", written.argument + 1);
  return fmt::format("{} of shape {}", what, to_string(written.view->layout.shape));
}

/// The arguments of one call. Arrays become the function's parameters, and plain numbers its constants.
class Invocation {
 public:
  /// The library's own functions need none of the checks that a user's get.
  Invocation(Operands arguments, const char* operation, bool is_users)
      : arguments_(arguments),
        is_users_(is_users),
        arrays_(arguments.size()),
        is_discarded_(arguments.size()),
        variables_(arguments.size()) {
    refuse_while_tracing(operation);
    recipe_.kind = graph::Kind::call;
    recipe_.name = operation;
    recipe_.inputs.reserve(arguments.size());
    for (std::size_t which = 0; which < arguments.size(); ++which) {
      if (arguments[which].is == Operand::Is::number) continue;
      const graph::View& view = recipe_.inputs.emplace_back(view_of(arguments[which], operation));
      broadcast_together(recipe_.domain, view.layout.shape, operation);
      is_discarded_[which] = arguments[which].is_discarded || (arguments[which].temporary != nullptr &&
                                                               is_only_handle(*arguments[which].array));
      arrays_[which] = *arguments[which].array;
    }
    if (recipe_.inputs.empty()) throw Error(fmt::format("{}: needs at least one array argument", operation));
    check_shape(recipe_.domain, DType::boolean, operation);
    for (graph::View& input : recipe_.inputs) input.layout = graph::broadcast(input.layout, recipe_.domain);
  }

  AnyValues declare_arguments(graph::Tracer& tracer) {
    for (std::size_t which = 0; which < arguments_.size(); ++which) {
      if (is_array(which)) variables_[which] = tracer.parameter(arrays_[which].dtype());
    }
    for (std::size_t which = 0; which < arguments_.size(); ++which) {
      if (!is_array(which)) variables_[which] = tracer.constant(arguments_[which].number);
    }
    return variables_;
  }

  /// After the body: the arguments to write. An assignment that goes nowhere must be of use in the function.
  std::vector<int> find_assigned(graph::Tracer& tracer) const {
    const auto is_assigned = [&](AnyValue variable) { return tracer.is_assigned(variable); };
    if (std::ranges::none_of(variables_, is_assigned) && !tracer.has_effects()) {
      throw Error(
          fmt::format("{}: the function must write, store, check or print, but does none of these; to "
                      "update an argument take it by reference (auto& x; in Python, write x += y or "
                      "x.assign(y)), or use map for a result",
                      recipe_.name));
    }
    std::vector<int> assigned;
    for (int which = 0; which < std::ssize(variables_); ++which) {
      const std::optional<AnyValue> variable = tracer.assigned_copy_of(variables_[which]);
      if (!variable) continue;
      const bool is_by_reference = variable->variable == variables_[which].variable;
      if (is_by_reference && !(is_users_ && is_discarded_[which])) {
        assigned.push_back(which);
      } else if (is_by_reference) {
        std::string complaint = fmt::format(
            "{}: the write would be lost, since argument {} is a temporary that is no view of another array; "
            "name it first, or write to the original, as in a(indices) = x or, in the function, a.at(i) = x",
            recipe_.name, which + 1);
        if (impl_of(arrays_[which], recipe_.name).handle.view().node->picked) throw Error(complaint);
        tracer.expect_use(*variable, std::move(complaint));
      } else if (is_users_ && is_array(which) && !is_discarded_[which]) {
        tracer.expect_use(
            *variable,
            fmt::format("{}: the function takes argument {} by value, and that copy is assigned and never "
                        "used; to update the array, take it by reference (auto& x)",
                        recipe_.name, which + 1));
      }
    }
    return assigned;
  }

  std::vector<AnyArray> record(const graph::Trace& trace) {
    adopt(trace, {});
    std::vector<DType> dtypes;
    for (const int result : trace.function->results) {
      check_shape(recipe_.domain, dtypes.emplace_back(trace.function->variables[result]), recipe_.name);
    }
    if (dtypes.empty()) throw Error(fmt::format("{}: the function must return something", recipe_.name));
    std::vector<AnyArray> results;
    results.reserve(dtypes.size());
    for (graph::Handle& result : exec::record(std::move(recipe_), dtypes))
      results.push_back(wrap(std::move(result)));
    release(arguments_);
    return results;
  }

  /// `assigned` lists the arguments whose variables are the function's results.
  void write(const graph::Trace& trace, const std::vector<int>& assigned) {
    std::vector<graph::View> targets;
    std::vector<Written> written;
    targets.reserve(assigned.size());
    written.reserve(assigned.size());
    for (const int which : assigned) written.push_back({&targets.emplace_back(target_of(which)), which});
    adopt(trace, std::move(written));

    std::vector<std::shared_ptr<const void>> temporaries;
    auto next_assigned = assigned.begin();
    for (std::size_t which = 0; which < arguments_.size(); ++which) {
      if (next_assigned != assigned.end() && *next_assigned == static_cast<int>(which)) {
        ++next_assigned;
      } else if (arguments_[which].temporary != nullptr) {
        take_temporary(std::move(arrays_[which]), temporaries);
      }
    }
    release(arguments_);
    exec::write(std::move(recipe_), std::move(targets), std::move(temporaries));
  }

 private:
  bool is_array(std::size_t which) const { return arguments_[which].is == Operand::Is::array; }

  graph::View target_of(int which) const {
    if (!is_array(which)) {
      throw Error(
          fmt::format("{}: only arrays can be written, but argument {} is a plain number; take it by value",
                      recipe_.name, which + 1));
    }
    const graph::View& view = writable_view_of(arrays_[which], recipe_.name);
    if (view.layout.size() != element_count(recipe_.domain)) {
      throw ShapeError(
          fmt::format("{}: a written argument cannot be broadcast, but argument {} has shape {} and the "
                      "call has {}",
                      recipe_.name, which + 1, to_string(view.layout.shape), to_string(recipe_.domain)));
    }
    return {view.node, graph::broadcast(view.layout, recipe_.domain)};
  }

  /// Puts the function in the recipe, once nothing that it writes is found to overlap.
  void adopt(const graph::Trace& trace, std::vector<Written> written) {
    recipe_.function = trace.function;
    recipe_.tables.reserve(trace.tables.size());
    for (const graph::Handle& table : trace.tables) {
      if (trace.function->writes_table(static_cast<int>(recipe_.tables.size())))
        written.push_back({&table.view(), -1});
      recipe_.tables.push_back(table.view());
    }
    if (is_users_) graph::make_updates_atomic(*trace.function, recipe_.inputs, recipe_.tables);
    for (auto left = written.begin(); left != written.end(); ++left) {
      for (auto right = left + 1; right != written.end(); ++right) {
        if (left->view->node != right->view->node || !graph::overlap(left->view->layout, right->view->layout))
          continue;
        throw Error(fmt::format("{}: what a function writes must not overlap, but {} and {} share elements",
                                recipe_.name, describe(*left), describe(*right)));
      }
    }
  }

  Operands arguments_;
  bool is_users_;
  std::vector<AnyArray> arrays_;  ///< the user's own handles may be rebound while the body runs
  std::vector<bool> is_discarded_;
  std::vector<AnyValue> variables_;
  graph::Recipe recipe_;
};

std::vector<AnyArray> trace_map(Invocation invocation, Body body) {
  graph::Trace trace;
  {
    graph::Tracer tracer;
    trace = tracer.finish(body(invocation.declare_arguments(tracer)));
  }
  return invocation.record(trace);
}

void trace_for_each(Invocation invocation, Callback<void(AnyValues)> body) {
  graph::Trace trace;
  std::vector<int> assigned;
  {
    graph::Tracer tracer;
    const AnyValues variables = invocation.declare_arguments(tracer);
    body(variables);
    assigned = invocation.find_assigned(tracer);
    std::vector<AnyValue> results;
    for (const int which : assigned) results.push_back(variables[which]);
    trace = tracer.finish(results);
  }
  invocation.write(trace, assigned);
}

}  // namespace

graph::Trace trace_function(std::span<const DType> parameters, Body body, const char* operation) {
  refuse_while_tracing(operation);
  graph::Tracer tracer;
  std::vector<AnyValue> variables;
  variables.reserve(parameters.size());
  for (const DType dtype : parameters) variables.push_back(tracer.parameter(dtype));
  return tracer.finish(body(variables));
}

std::vector<AnyArray> map(Operands arguments, Body body, const char* operation) {
  return trace_map({arguments, operation, false}, body);
}

void for_each(Operands arguments, Callback<void(AnyValues)> body, const char* operation) {
  trace_for_each({arguments, operation, false}, body);
}

}  // namespace offhand::api

namespace offhand::detail {

std::vector<AnyArray> map_arrays(Operands arguments, api::Body body) {
  const api::NanTrap trap;
  std::vector<AnyArray> results = api::trace_map({arguments, "map", true}, body);
  trap.spring();
  return results;
}

void for_each_element(Operands arguments, Callback<void(AnyValues)> body) {
  const api::NanTrap trap;
  api::trace_for_each({arguments, "for_each", true}, body);
  trap.spring();
}

}  // namespace offhand::detail
