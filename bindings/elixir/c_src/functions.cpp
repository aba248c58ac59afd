#include "functions.hpp"

#include "offhand/detail/iteration.hpp"
#include "offhand/detail/traits.hpp"
#include "operations.hpp"
#include "resources.hpp"
#include "symbols.hpp"

namespace offhand::beam {
namespace {

using Arrays = std::vector<AnyArray>;
using detail::ArrayModel;
using detail::RecordedFunction;

std::vector<ArrayModel> read_models(const Term& list) {
  std::vector<ArrayModel> models;
  for (const Term& model : list.items()) {
    const std::vector<Term> parts = model.items(2);
    models.push_back({parts[0].dtype(), parts[1].integers()});
  }
  return models;
}

Arrays find_arrays(const Term& numbers) {
  Arrays arrays;
  for (const std::int64_t number : numbers.integers()) arrays.push_back(Symbols::find(number));
  return arrays;
}

Arrays record_block(ErlNifEnv* env, const Term& block, Arrays arguments);

Arrays record_instruction(ErlNifEnv* env, const Term& instruction) {
  const std::vector<Term> parts = instruction.items();
  const std::string kind = parts.at(0).atom();
  if (kind == "call") {
    run_operation(env, parts.at(1), parts.at(2));
    return Symbols::current()->take_results();
  }
  const Arrays arrays = find_arrays(parts.at(3));
  const auto first = [&](Arrays given) { return record_block(env, parts[1], std::move(given)); };
  const auto second = [&](Arrays given) { return record_block(env, parts[2], std::move(given)); };
  if (kind == "either") return detail::call_either(arrays.at(0), first, second, std::span(arrays).subspan(1));

  const auto condition = [&](const AnyArray& /*round*/, Arrays state) { return first(std::move(state)); };
  const auto step = [&](const AnyArray& /*round*/, Arrays state) { return second(std::move(state)); };
  return parts[1].is_number() ? detail::iterate_arrays(parts[1].integer(), step, arrays)
                              : detail::iterate_arrays_while(condition, step, arrays);
}

Arrays record_block(ErlNifEnv* env, const Term& block, Arrays arguments) {
  const std::vector<Term> parts = block.items(3);
  Symbols symbols;
  symbols.define(parts[0].integers(), std::move(arguments));
  for (const Term& instruction : parts[1].items()) {
    const std::vector<Term> sides = instruction.items(2);
    symbols.define(sides[1].integers(), record_instruction(env, sides[0]));
  }
  return find_arrays(parts[2]);
}

AnyArray read_argument(const Term& argument, const ArrayModel& model, Device device) {
  if (argument.is_array()) {
    AnyArray array = argument.array();
    return array.device() == device ? std::move(array) : array.to(device);
  }
  if (!argument.is_binary())
    return detail::view_broadcast(detail::make_full({}, argument.number(), model.dtype, device), model.shape);
  const std::string_view bytes = argument.bytes();
  return detail::make_from_host(bytes.data(), std::ssize(bytes) / detail::size_of(model.dtype), model.shape,
                                model.dtype, device);
}

}  // namespace

ERL_NIF_TERM infer(ErlNifEnv* env, Arguments given) {
  ERL_NIF_TERM result = 0;
  const RecordedFunction discarded(read_models(given[1]), Device(given[0].bytes()), [&](Arrays placeholders) {
    Symbols symbols;
    symbols.define(given[2].integers(), std::move(placeholders));
    result = run_operation(env, given[3], given[4]);
    return Arrays();
  });
  return enif_make_tuple2(env, enif_make_atom(env, "symbols"), result);
}

ERL_NIF_TERM compile(ErlNifEnv* env, Arguments given) {
  const auto body = [&](Arrays placeholders) { return record_block(env, given[2], std::move(placeholders)); };
  return make_function(env, RecordedFunction(read_models(given[1]), Device(given[0].bytes()), body));
}

ERL_NIF_TERM replay(ErlNifEnv* env, Arguments given, detail::Callback<void()> between_rounds) {
  const RecordedFunction function = given[0].function();
  const std::span<const ArrayModel> models = function.parameters();
  Arrays arrays;
  arrays.reserve(models.size());
  for (const Term& argument : given[1].items(models.size()))
    arrays.push_back(read_argument(argument, models[arrays.size()], function.device()));

  std::vector<ERL_NIF_TERM> results;
  for (AnyArray& result : function(arrays, between_rounds))
    results.push_back(make_array(env, std::move(result)));
  return enif_make_list_from_array(env, results.data(), results.size());
}

}  // namespace offhand::beam
