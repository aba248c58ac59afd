#include "operations.hpp"

#include "entries.hpp"
#include "functions.hpp"
#include "offhand/detail/embedding.hpp"
#include "offhand/detail/embedding/collecting.hpp"
#include "offhand/detail/function/named_load.hpp"
#include "offhand/detail/picking.hpp"
#include "offhand/evaluation.hpp"
#include "programs.hpp"
#include "resources.hpp"

namespace offhand::beam {
namespace {

using detail::AnyValues;
using detail::Operand;

std::vector<Operand> operands_of(const std::vector<AnyArray>& arrays) {
  return {arrays.begin(), arrays.end()};
}

/// `ranges` has `{start, stop, step}` for each of the first axes.
AnyArray sliced(const AnyArray& array, const Term& ranges) {
  std::vector<detail::Subscript> subscripts;
  for (const Term& range : ranges.items()) {
    const std::vector<Term> parts = range.items(3);
    subscripts.emplace_back(Slice{parts[0].integer(), parts[1].integer(), parts[2].integer()});
  }
  return detail::view_subscripted(array, subscripts);
}

AnyArray from_binary(Arguments given) {
  const std::string_view bytes = given[0].bytes();
  const DType dtype = given[1].dtype();
  return detail::make_from_host(bytes.data(), std::ssize(bytes) / detail::size_of(dtype), given[2].integers(),
                                dtype, given[3].placement());
}

AnyArray put(Arguments given) {
  AnyArray result = given[0].array().copy();
  detail::assign(sliced(result, given[1]), given[2].array());
  return result;
}

/// An `Offhand.Caller`.
struct Caller {
  explicit Caller(const std::vector<Term>& parts)
      : call(parts[0].bytes()), file(parts[1].bytes()), line(static_cast<int>(parts[2].integer())) {}

  detail::SourcePosition position() const { return {file.c_str(), line}; }

  std::string call;
  std::string file;
  int line;
};

/// Unlike the core's own gather, this refuses negative indices, as Nx does.
AnyArray gather(Arguments given) {
  const AnyArray table = given[0].array();
  const Caller caller(given[2].items(3));
  const auto load = [&](AnyValues at) {
    const std::vector<Operand> indices(at.begin(), at.end());
    return std::vector{detail::load_for(caller.call.c_str(), table, indices, caller.position())};
  };
  return std::move(detail::map_arrays(operands_of(given[1].arrays()), load)[0]);
}

AnyArray scatter(Arguments given) {
  using detail::Scatter;
  const auto how = given[1].choice<Scatter>(
      {{"put", Scatter::set}, {"put_distinct", Scatter::set_distinct}, {"add", Scatter::add}});
  const std::vector<AnyArray> indices = given[2].arrays();
  AnyArray result = given[0].array().copy();
  detail::scatter_picked(result, std::vector<detail::Pick>(indices.begin(), indices.end()), how,
                         given[3].array());
  return result;
}

ERL_NIF_TERM to_binary(ErlNifEnv* env, Arguments given) {
  const AnyArray array = given[0].array();
  // Arrays that do not fit are refused here, before the VM is asked for as much.
  eval(array);
  const std::size_t bytes = array.size() * detail::size_of(array.dtype());
  ErlNifBinary binary{};
  if (enif_alloc_binary(bytes, &binary) == 0)
    throw OutOfMemory("out of memory: the VM cannot make a binary of " + std::to_string(bytes) + " bytes");
  try {
    detail::read_elements(array, array.dtype(), binary.data);
  } catch (...) {
    enif_release_binary(&binary);
    throw;
  }
  return enif_make_binary(env, &binary);
}

/// Answers `:held` if its storage is large and stays in use: by a view, or by work that has not started.
ERL_NIF_TERM deallocate(ErlNifEnv* env, Arguments given) {
  constexpr std::int64_t large = 1 << 16;
  std::optional<AnyArray> array = take_resource_array(env, given[0].resource());
  if (!array) return enif_make_atom(env, "already_deallocated");
  const std::int64_t bytes = array->size() * detail::size_of(array->dtype());
  const std::int64_t before = stats().bytes_in_use;
  array.reset();
  return enif_make_atom(env, bytes >= large && before - stats().bytes_in_use < bytes ? "held" : "ok");
}

ERL_NIF_TERM device_names(ErlNifEnv* env, Arguments /*given*/) {
  std::vector<ERL_NIF_TERM> names;
  for (const Device& device : devices()) names.push_back(make_text(env, device.name()));
  return enif_make_list_from_array(env, names.data(), names.size());
}

ERL_NIF_TERM device_name(ErlNifEnv* env, Arguments given) {
  const Placement placement = given[0].placement();
  return make_text(env, (placement.device ? *placement.device : default_device()).name());
}

ERL_NIF_TERM totals(ErlNifEnv* env, Arguments /*given*/) {
  const Stats now = stats();
  return make_map(env, {{"kernels_launched", enif_make_int64(env, now.kernels_launched)},
                        {"kernels_compiled", enif_make_int64(env, now.kernels_compiled)},
                        {"bytes_to_device", enif_make_int64(env, now.bytes_to_device)},
                        {"bytes_to_host", enif_make_int64(env, now.bytes_to_host)},
                        {"bytes_in_use", enif_make_int64(env, now.bytes_in_use)},
                        {"peak_bytes", enif_make_int64(env, now.peak_bytes)}});
}

ERL_NIF_TERM start_work(ErlNifEnv* env, Arguments given) {
  detail::evaluate(operands_of(given[0].arrays()));
  return enif_make_atom(env, "ok");
}

ERL_NIF_TERM cut_work(ErlNifEnv* env, Arguments given) {
  detail::cut_early(given[0].array());
  return enif_make_atom(env, "ok");
}

ERL_NIF_TERM wait_for_work(ErlNifEnv* env, Arguments /*given*/) {
  offhand::sync();
  return enif_make_atom(env, "ok");
}

ERL_NIF_TERM describe_work(ErlNifEnv* env, Arguments given) {
  return make_text(env, detail::describe_plan(operands_of(given[0].arrays())));
}

/// Never one of this binding's own operations, so users may name it. With a caller, its faults name that
/// file and line.
ERL_NIF_TERM named_entry(ErlNifEnv* env, Arguments given) {
  const detail::Entry* entry = detail::find_entry(given[0].atom());
  if (entry == nullptr) given[0].refuse("the name of an operation");
  if (given[2].is_atom()) return call_entry(env, *entry, given[1]);
  return call_entry(env, *entry, given[1], Caller(given[2].items(3)).position());
}

/// An operation that the registry lacks.
template <class Function>
struct Own {
  std::string_view name;
  std::size_t arity;
  Function* run;
};

constexpr Own<AnyArray(Arguments)> array_operations[] = {
    {"compute", 2, [](Arguments given) { return compute(given[0], given[1]); }},
    {"fold", 4,
     [](Arguments given) { return fold(given[0], given[1].array(), given[2].arrays(), given[3].array()); }},
    {"from_binary", 4, from_binary},
    {"sliced", 2, [](Arguments given) { return sliced(given[0].array(), given[1]); }},
    {"put", 3, put},
    {"load", 3, gather},
    {"scattered", 4, scatter},
};

constexpr Own<ERL_NIF_TERM(ErlNifEnv*, Arguments)> other_operations[] = {
    {"to_binary", 1, to_binary},
    {"deallocate", 1, deallocate},
    {"devices", 0, device_names},
    {"device", 1, device_name},
    {"stats", 0, totals},
    {"eval", 1, start_work},
    {"sync", 0, wait_for_work},
    {"plan", 1, describe_work},
    {"entry", 3, named_entry},
    {"cut", 1, cut_work},
    {"infer", 5, infer},
    {"compile", 3, compile},
    {"replay", 2, [](ErlNifEnv* env, Arguments given) { return replay(env, given, [] {}); }},
};

}  // namespace

std::optional<ERL_NIF_TERM> try_recording(ErlNifEnv* env, const Term& name, const Term& arguments) {
  const Term first = arguments.items().at(0);
  const bool is_program = name.atom() == "compute";
  const std::vector<AnyArray> sources = is_program ? sole_sources(first) : std::vector{first.array()};
  std::optional<ERL_NIF_TERM> result;
  detail::record_without_waiting(sources, is_program ? count_calls(first) : 1,
                                 [&] { result = run_operation(env, name, arguments); });
  return result;
}

ERL_NIF_TERM run_operation(ErlNifEnv* env, const Term& name, const Term& arguments) {
  const std::string wanted = name.atom();
  for (const auto& entry : array_operations) {
    if (entry.name == wanted) return make_array(env, entry.run(arguments.items(entry.arity)));
  }
  for (const auto& entry : other_operations) {
    if (entry.name == wanted) return entry.run(env, arguments.items(entry.arity));
  }
  if (const detail::Entry* entry = detail::find_entry(wanted)) return call_entry(env, *entry, arguments);
  name.refuse("the name of an operation");
}

}  // namespace offhand::beam
