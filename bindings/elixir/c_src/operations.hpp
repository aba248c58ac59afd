#pragma once

#include <optional>

#include "terms.hpp"

namespace offhand::beam {

/// Runs one of the registry's operations, or one of this binding's own.
ERL_NIF_TERM run_operation(ErlNifEnv* env, const Term& name, const Term& arguments);

/// The same, if it only has to be recorded and that needs no wait.
std::optional<ERL_NIF_TERM> try_recording(ErlNifEnv* env, const Term& name, const Term& arguments);

}  // namespace offhand::beam
